package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/traffic"
)

const shownFindings = 5

// showRedaction prints a call with a password in it, as it left the collector.
func showRedaction(demo *traffic.Demo) error {
	for _, e := range demo.API.Events() {
		arguments, _ := rawjson.ParseObject(rawjson.Get(e.Parameters, "request", "params", "arguments"))
		if !arguments.Has("password") {
			continue
		}
		fmt.Printf("\nSecrets stay inside. One call, as it reached a stand-in for AgentCat:\n  %s %s\n  %q\n",
			e.ResourceName, arguments.Without("session_id", "agent_id", "context"), e.UserIntent)
		if arguments.String("password") != "[redacted]" {
			return errors.New("the password was not masked")
		}
		return nil
	}
	return errors.New("the call with a password did not reach the stand-in for AgentCat")
}

// showFindings prints the first findings, and fails unless the explorer found each fault, with the worst first.
func showFindings(ctx context.Context, demo *traffic.Demo) error {
	var findings struct {
		Items []struct {
			traffic.Fault
			Summary, Status string
			Regressed       bool
			FixedIn         string `json:"fixed_in"`
		}
	}
	if err := demo.Get(ctx, "findings?status=all", &findings); err != nil {
		return err
	}
	fmt.Println("\nWhat to fix first:")
	var found []traffic.Fault
	var fixed, regressed string
	for _, f := range findings.Items {
		if f.Status == "fixed" && f.Fault == traffic.Fixed {
			fixed = fmt.Sprintf("Fixed in %s: %s", f.FixedIn, f.Summary)
		} else if f.Regressed && f.Fault == traffic.Regressed {
			regressed = "Came back: " + f.Summary
		}
		if f.Status != "open" {
			continue
		}
		if found = append(found, f.Fault); len(found) <= shownFindings {
			fmt.Printf("  %d. %s\n", len(found), f.Summary)
		}
	}
	if fixed == "" || regressed == "" {
		return fmt.Errorf("the explorer does not show that %s was fixed and that %s broke again", traffic.Fixed.Tool, traffic.Regressed.Tool)
	}
	fmt.Printf("\nFindings close when the calls show a fix, and open again if it does not hold:\n  %s\n  %s\n", fixed, regressed)
	for _, fault := range traffic.Faults {
		if !slices.Contains(found, fault) {
			return fmt.Errorf("the explorer has no %s finding for %s", fault.Kind, fault.Tool)
		}
	}
	if worst := traffic.Faults[0].Tool; found[0].Tool != worst {
		return fmt.Errorf("the first finding is about %s, and not %s", found[0].Tool, worst)
	}
	return nil
}
