package cli

import (
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"
)

// flagsFirst moves a command's arguments behind its flags, where the library
// wants them, so that "bench smoke --jobs 2" works.
func flagsFirst(commands []*urfave.Command, args []string) []string {
	i := slices.IndexFunc(commands, func(c *urfave.Command) bool { return len(args) > 0 && c.Name == args[0] })
	if i < 0 {
		return args
	}
	command := commands[i]
	if len(command.Subcommands) > 0 {
		return slices.Concat(args[:1], flagsFirst(command.Subcommands, args[1:]))
	}
	flags, arguments := []string{args[0]}, []string{"--"}
	for rest := args[1:]; len(rest) > 0; rest = rest[1:] {
		switch word := rest[0]; {
		case word == "--":
			return slices.Concat(flags, arguments, rest[1:])
		case word == "--help" || word == "-h":
			return append(flags, word) // the library would take an argument for a topic
		case !strings.HasPrefix(word, "-"):
			arguments = append(arguments, word)
		case !takesValue(command, strings.TrimLeft(word, "-")):
			flags = append(flags, word)
		case len(rest) == 1:
			return append(flags, word) // for the library to miss the value
		default:
			flags, rest = append(flags, word, rest[1]), rest[1:]
		}
	}
	return slices.Concat(flags, arguments)
}

func takesValue(command *urfave.Command, name string) bool {
	return slices.ContainsFunc(command.Flags, func(flag urfave.Flag) bool {
		_, isSwitch := flag.(*urfave.BoolFlag)
		return !isSwitch && slices.Contains(flag.Names(), name)
	})
}
