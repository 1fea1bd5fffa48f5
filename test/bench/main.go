// Command bench measures the collector beside its baselines, in turn and in one run, on loopback.
// It is a module of its own, which keeps the baselines out of the root go.mod. Run it with make bench.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"
)

var (
	binary = flag.String("collector", "../../_build/otelcol-agentcat", "the collector's `binary`")
	only   = flag.String("only", "redaction,gateway,sizes,delivery,memory,search,check,findings,explorer", "the `parts` to run")
	rounds = flag.Int("rounds", 21, "how often each side is measured; delivery takes 3 rounds")
	period = flag.Duration("period", time.Second, "the length of a round of calls")
	soak   = flag.Duration("soak", 5*time.Minute, "the length of the run that watches memory")
	events = flag.Int("events", 1_000_000, "the events in the explorer's large store; the small one has a tenth")
	stores = flag.String("stores", "", "keep the explorer's filled stores in this `directory`, and use those that it has")
	proxy  = flag.String("proxy", "", "be the bare proxy for this upstream `URL`")

	profile = flag.String("profile", "../../_build/gateway.pprof", "the `file` to which -only profile writes the collector's CPU profile")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	if *proxy != "" {
		serveBareProxy(*proxy)
		return
	}
	parts := map[string]func(){
		"redaction": benchRedaction, "gateway": benchGateway, "sizes": benchSizes, "delivery": benchDelivery, "memory": benchMemory,
		"profile": profileGateway, "check": benchCheck, "search": benchSearch, "search-scan": benchSearchForNothing, "search-csv": benchVariedText,
		"search-word": benchCommonWord, "findings": benchFindings,
		"explorer": func() { benchExplorerCalls(); benchExplorerPages() }, "explorer-calls": benchExplorerCalls, "explorer-pages": benchExplorerPages,
	}
	fmt.Printf("%d cores, %s %s/%s, medians of %d rounds\n\n", runtime.NumCPU(), runtime.Version(), runtime.GOOS, runtime.GOARCH, *rounds)
	for name := range strings.SplitSeq(*only, ",") {
		if parts[name] == nil {
			log.Fatalf("-only: there is no part %q", name)
		}
		if !run(parts[name]) {
			os.Exit(1)
		}
	}
	fmt.Println("\nFailed calls: 0. Dropped events: 0.")
}

// void ends a run whose figures would mislead. As a panic it passes the deferred calls that end child processes.
type void struct{ error }

func check(err error) {
	if err != nil {
		panic(void{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func run(part func()) (ok bool) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case void:
			log.Println("The run is void:", cause)
		default:
			panic(cause)
		}
	}()
	part()
	return true
}

// inTurn measures each side once in every round, so that all meet the same noise, and returns their medians.
func inTurn(rounds int, sides ...func() float64) []float64 {
	samples := make([][]float64, len(sides))
	for range rounds {
		for i, side := range sides {
			samples[i] = append(samples[i], side())
		}
	}
	medians := make([]float64, len(sides))
	for i := range samples {
		medians[i] = median(samples[i])
	}
	return medians
}

func median(samples []float64) float64 {
	slices.Sort(samples)
	return samples[len(samples)/2]
}

func micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

func compare(measure, unit string, ours, baseline float64) {
	fmt.Printf("%-58s %9.1f against %9.1f %-5s ratio %.3g\n", measure, ours, baseline, unit, ours/baseline)
}
