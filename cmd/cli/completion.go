package cli

import (
	"embed"
	"strings"
	"text/template"

	"github.com/spf13/pflag"
)

//go:embed completion.*.tmpl
var completionTemplates embed.FS

var shells = []string{"bash", "zsh", "fish"}

// completionCommand is a function, as a variable may not refer to the list that holds it.
func completionCommand() *command {
	return &command{
		name:        "completion",
		operands:    "SHELL",
		summary:     "Print the script that completes madcap in a shell",
		description: "Prints the script for " + either(shells) + " that completes commands, flags, their values and rule names. The .deb and .rpm install all three.",
		examples: []example{
			{"bash: put this in ~/.bashrc", `eval "$(madcap completion bash)"`},
			{"zsh: put this in ~/.zshrc, after compinit", `eval "$(madcap completion zsh)"`},
			{"fish: run this once", "madcap completion fish > ~/.config/fish/completions/madcap.fish"},
		},
		setup: func(*pflag.FlagSet) action { return writeCompletion },
	}
}

func writeCompletion(c *console, operands []string) error {
	if len(operands) != 1 {
		return usage("completion", "one of "+either(shells))
	}
	shell, err := choose(shells)(operands[0])
	if err != nil {
		return err
	}
	name := "completion." + shell + ".tmpl"
	script := template.Must(template.New(name).Funcs(template.FuncMap{
		"words":      func(words []string) string { return strings.Join(words, " ") },
		"zshQuoted":  strings.NewReplacer(`'`, `'\''`, `\`, `\\`, `[`, `\[`, `]`, `\]`, `:`, `\:`).Replace,
		"fishQuoted": strings.NewReplacer(`'`, `\'`, `\`, `\\`).Replace,
	}).ParseFS(completionTemplates, name))
	return script.Execute(c.out, completionTable(c.rules))
}

// offer is what may be completed at some place: file names, one of some words, or nothing.
type offer struct {
	Files bool
	Words []string
}

type completedCommand struct {
	Name, Summary string
	Flags         []completedFlag
	offer
}

type completedFlag struct {
	Long, Short, Usage string
	// Operand is empty if the flag takes no value.
	Operand string
	offer
}

// completionTable is what the scripts are made from.
func completionTable(rules ruleList) (table struct {
	Commands []completedCommand
	Names    []string
	Default  string
}) {
	for _, cmd := range commands(rules) {
		entry := completedCommand{Name: cmd.name, Summary: cmd.summary, offer: operandOffer(cmd.operands, rules)}
		flags, _ := cmd.flags()
		flags.VisitAll(func(f *pflag.Flag) {
			operand, usage := pflag.UnquoteUsage(f)
			flag := completedFlag{f.Name, f.Shorthand, usage, operand, offer{Files: operand == "FILE"}}
			if value, ok := f.Value.(*parsed); ok && value.choices != nil {
				flag.Words = value.choices()
			}
			entry.Flags = append(entry.Flags, flag)
		})
		table.Commands = append(table.Commands, entry)
	}
	table.Commands = append(table.Commands, completedCommand{Name: "help", Summary: "Describe a command", offer: offer{Words: commandNames()}})
	table.Names, table.Default = append(commandNames(), "help"), analyzeCommand.name
	return table
}

func operandOffer(operands string, rules ruleList) offer {
	switch operands {
	case "", "[-]":
		return offer{}
	case "[RULE]":
		return offer{Words: rules.names()}
	case "SHELL":
		return offer{Words: shells}
	}
	return offer{Files: true}
}
