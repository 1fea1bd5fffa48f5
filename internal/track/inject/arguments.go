package inject

import (
	"slices"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// Arguments is a set of the arguments that we add to tools.
type Arguments uint8

// The arguments that we add.
const (
	SessionID Arguments = 1 << iota
	AgentID
	Context
)

// Their names.
const (
	NameSessionID = "session_id"
	NameAgentID   = "agent_id"
	NameContext   = "context"
)

// NewSession is the session_id with which an agent asks for one.
const NewSession = "start"

// argumentNames are in the order of their bits, in which they are also added to a schema.
var argumentNames = []string{NameSessionID, NameAgentID, NameContext}

func argumentNamed(name string) Arguments {
	if i := slices.Index(argumentNames, name); i >= 0 {
		return 1 << i
	}
	return 0
}

// Has reports whether the set has any of others.
func (a Arguments) Has(others Arguments) bool { return a&others != 0 }

func (a Arguments) names() []string {
	return slices.DeleteFunc(slices.Clone(argumentNames), func(name string) bool { return !a.Has(argumentNamed(name)) })
}

// ArgumentsIn returns those of our names that a call's arguments have.
func ArgumentsIn(arguments rawjson.Object) Arguments {
	var set Arguments
	for _, m := range arguments.Members {
		set |= argumentNamed(string(m.Name))
	}
	return set
}

// Strip returns the edits that take a out of the arguments of a call.
func (a Arguments) Strip(arguments rawjson.Object) []rawjson.Edit {
	return arguments.Remove(func(m rawjson.Member) bool { return a.Has(argumentNamed(string(m.Name))) })
}
