package soak

import (
	"flag"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	seed    = flag.Uint64("seed", 1, "chooses the faults, their order and the events; the timing is the machine's")
	events  = flag.Int("events", 12_000, "events to post")
	kills   = flag.Int("kills", 4, "times to kill the collector")
	reloads = flag.Int("reloads", 2, "times to reload it with SIGHUP")
)

// stagesPerLife is how often the API and the disk change between two interruptions. The last stage is interrupted.
const stagesPerLife = 3

// drawLives returns for each life of the collector whether a kill ends it, or else a reload.
func drawLives(t *testing.T, random *rand.Rand) []bool {
	lives := append(slices.Repeat([]bool{true}, *kills), slices.Repeat([]bool{false}, *reloads)...)
	require.NotEmpty(t, lives, "ask for a kill or a reload")
	random.Shuffle(len(lives), func(i, j int) { lives[i], lives[j] = lives[j], lives[i] })
	return lives
}

func TestSoak(t *testing.T) {
	t.Parallel()
	random, began := rand.New(rand.NewPCG(*seed, 0)), time.Now()
	lives := drawLives(t, random)
	perStage := *events/(len(lives)*stagesPerLife) + 1

	ledger := new(ledger)
	api, disk := newAPI(t, ledger), newDisk(t)
	// Two stages of outage fill the queue.
	c := newCollector(t, api.URL, disk, 3*perStage/2+2*maxPost+*events/poisonEvery)
	traffic := &traffic{t: t, ledger: ledger, collector: c, random: rand.New(rand.NewPCG(*seed, 1))}
	apiStates, diskStates := newDeck(random, apiStates), newDeck(random, diskStates)

	diskWorked := true
	for life, kill := range lives {
		for stage := range stagesPerLife {
			apiState, diskState := apiStates.draw(), diskStates.draw()
			t.Logf("life %d: the API %s, the disk %s", life+1, apiState, diskState)
			api.set(apiState)
			disk.set(diskState, c.Pid(), random)
			if apiState == apiWorks {
				c.awaitRoom()
			}
			switch {
			case stage < stagesPerLife-1:
				traffic.play(perStage, nil, false)
				// For a moment after a write has failed, none is tried.
				ledger.audit(t, c, diskWorked && diskState == diskWorks)
			case kill:
				traffic.play(perStage, c.kill, true)
			default:
				traffic.play(perStage, c.reload, false)
			}
			diskWorked = diskState == diskWorks
		}
		ledger.skip(t, c)
	}

	api.set(apiTakesAll)
	disk.set(diskWorks, c.Pid(), random)
	c.await("the queue is empty", c.idle)
	ledger.check(t)
	damaged, err := filepath.Glob(filepath.Join(disk.dir, "*.damaged"))
	require.NoError(t, err)
	assert.Empty(t, damaged, "neither a kill nor a full disk may damage a file")
	require.NoError(t, c.Stop())
	t.Logf("seed %d, %d kills, %d reloads, %s, %s\n%s", *seed, *kills, *reloads, disk, time.Since(began).Round(time.Second), ledger)
}

// deck deals each of its cards once, in a random order, before it deals any again. So a short run also meets every fault.
type deck[T any] struct {
	random    *rand.Rand
	all, left []T
}

func newDeck[T any](random *rand.Rand, cards []T) *deck[T] {
	return &deck[T]{random: random, all: cards}
}

func (d *deck[T]) draw() T {
	if len(d.left) == 0 {
		d.left = slices.Clone(d.all)
	}
	i := d.random.IntN(len(d.left))
	card := d.left[i]
	d.left = slices.Delete(d.left, i, i+1)
	return card
}
