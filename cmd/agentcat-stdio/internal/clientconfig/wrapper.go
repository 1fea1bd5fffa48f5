package clientconfig

import (
	"flag"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/track/options"
)

// The flags that every wrapped entry gets.
const (
	FlagName        = "name"
	FlagMissingTool = "missing-tool-name"
)

// Wrapper describes the command that goes before each server.
type Wrapper struct {
	// Path is absolute.
	Path string
	// Known tells which flags take a value.
	Known *flag.FlagSet
	// Flags go to every server.
	Flags []Flag
}

// Flag is one flag with its value.
type Flag struct {
	Name string
	// Args are the one or two arguments that spell it.
	Args []string
	// Default marks a flag that nobody asked for. It does not replace one that an entry has.
	Default bool
}

// ReadFlags returns the flags at the front of args, and the index of what follows them.
// It checks no value, since a file may hold a ${variable} that only its client can expand.
func ReadFlags(known *flag.FlagSet, args []string) (flags []Flag, rest int) {
	for rest < len(args) && args[rest] != "--" && strings.HasPrefix(args[rest], "-") {
		name, _, joined := strings.Cut(strings.TrimLeft(args[rest], "-"), "=")
		end := rest + 1
		if !joined && !isSwitch(known.Lookup(name)) && end < len(args) {
			end++
		}
		flags, rest = append(flags, Flag{Name: name, Args: args[rest:end]}), end
	}
	return flags, rest
}

func isSwitch(f *flag.Flag) bool {
	if f == nil {
		return false
	}
	value, ok := f.Value.(interface{ IsBoolFlag() bool })
	return ok && value.IsBoolFlag()
}

func argsOf(flags []Flag) []string {
	var args []string
	for _, f := range flags {
		args = append(args, f.Args...)
	}
	return args
}

func indexOf(flags []Flag, name string) int {
	return slices.IndexFunc(flags, func(f Flag) bool { return f.Name == name })
}

// is reports whether a command is the wrapper, here or at a place from which it has moved.
func (w Wrapper) is(command string) bool {
	base := strings.ToLower(command[strings.LastIndexAny(command, `/\`)+1:])
	return command == w.Path || strings.TrimSuffix(base, ".exe") == "agentcat-stdio"
}

// isIn reports whether an entry starts the wrapper, itself or through a program such as env.
func (w Wrapper) isIn(s server) bool {
	separator := slices.IndexFunc(s.args.items, func(n *node) bool { return n.text == "--" })
	return w.is(s.command.text) || slices.ContainsFunc(s.args.items[:max(separator, 0)], func(n *node) bool { return w.is(n.text) })
}

// flagsFor returns the flags of a new entry. Their order records whether the entry had args, for [wrapped.addedArgs].
func (w Wrapper) flagsFor(s server) []Flag {
	own := []Flag{{Name: FlagName, Args: []string{"--" + FlagName, s.name}}, missingToolFlag(s.name)}
	if s.args == absent {
		slices.Reverse(own)
	}
	return append(own, w.Flags...)
}

func missingToolFlag(server string) Flag {
	return Flag{Name: FlagMissingTool, Args: []string{"--" + FlagMissingTool, options.MissingToolName(server)}}
}

// updated returns an entry's flags with ours in place of those of the same name. The user's other flags stay, if they can work.
func (w Wrapper) updated(server string, flags []Flag) []Flag {
	var out []Flag
	for _, f := range flags {
		switch i := indexOf(w.Flags, f.Name); {
		case w.Known.Lookup(f.Name) == nil:
			// Another release had this flag. With it, this one would track nothing.
		case f.Name == FlagMissingTool && len(f.Args) == 2 && !options.ToolNameFits(server, f.Args[1]):
			out = append(out, missingToolFlag(server))
		case i < 0 || w.Flags[i].Default:
			out = append(out, f)
		case indexOf(out, f.Name) < 0:
			out = append(out, slices.DeleteFunc(slices.Clone(w.Flags), func(ours Flag) bool { return ours.Name != f.Name })...)
		}
	}
	for _, ours := range w.Flags {
		if indexOf(flags, ours.Name) < 0 {
			out = append(out, ours)
		}
	}
	return out
}

// wrapped is an entry that Wrap made.
type wrapped struct {
	flags []Flag
	// separator is the index of the "--" in args. The server's command follows it.
	separator int
}

// read knows an entry that Wrap made by its flags, since the wrapper's file may have had any name. It reports
// false for one that someone wrapped by hand, which Unwrap must leave as Wrap found it.
func (w Wrapper) read(s server) (wrapped, bool) {
	args := make([]string, len(s.args.items))
	for i, item := range s.args.items {
		args[i] = item.text
	}
	flags, rest := ReadFlags(w.Known, args)
	hasCommand := s.command.kind == kindString && rest+1 < len(args) && args[rest] == "--" && s.args.items[rest+1].kind == kindString
	return wrapped{flags, rest}, hasCommand && indexOf(flags, FlagName) >= 0 && indexOf(flags, FlagMissingTool) >= 0
}

// addedArgs reports whether the entry had no args before. Unlike a comment or a
// space, the order of two flags outlasts a client that encodes its file anew.
func (e wrapped) addedArgs() bool {
	return indexOf(e.flags, FlagMissingTool) < indexOf(e.flags, FlagName)
}
