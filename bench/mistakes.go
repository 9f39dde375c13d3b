package bench

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/wakegym/wakegym/env"
)

// Blame returns err with the place of a key, or of the nearest table around it.
func (f *File) Blame(err error, path ...any) error {
	if err == nil {
		return nil
	}
	for ; len(path) > 0; path = path[:len(path)-1] {
		key := strings.ReplaceAll(strings.TrimSpace(fmt.Sprintln(path...)), " ", ".")
		if line := f.lines[key]; line > 0 {
			return fmt.Errorf("%s:%d: %w", f.source, line, err)
		}
	}
	return fmt.Errorf("%s: %w", f.source, err)
}

// locate finds the line of each table and key in a valid document.
func locate(text []byte) map[string]int {
	lines, counts, table := map[string]int{}, map[string]int{}, ""
	line, counted := 1, 0
	var parser unstable.Parser
	for parser.Reset(text); parser.NextExpression(); {
		expression, path := parser.Expression(), ""
		if expression.Kind == unstable.KeyValue {
			path = table
		}
		for key := expression.Key(); key.Next(); {
			offset := int(key.Node().Raw.Offset)
			line, counted = line+bytes.Count(text[counted:offset], []byte("\n")), offset
			path = strings.TrimPrefix(path+"."+string(key.Node().Data), ".")
			if expression.Kind == unstable.ArrayTable && key.IsLast() {
				counts[path]++
			}
			if counts[path] > 0 {
				path = fmt.Sprint(path, ".", counts[path]-1)
			}
			if lines[path] == 0 {
				lines[path] = line
			}
		}
		if expression.Kind != unstable.KeyValue {
			table = path
		}
	}
	return lines
}

// unknownKey words the refusal of a key, by those that its table may have.
func unknownKey(path []string) string {
	name, top := path[len(path)-1], keysOf(reflect.TypeFor[File]())
	keys := top
	for _, step := range path[:len(path)-1] {
		if table, known := keys[step]; known {
			keys = keysOf(table)
		}
	}
	if len(path) > 1 && top[name] != nil {
		return fmt.Sprintf("%s is a key of the whole suite, and belongs above the first table", name)
	}
	return env.Unknown("key", name, slices.Sorted(maps.Keys(keys)))
}

// keysOf returns the keys of the tables that a value of this type holds.
func keysOf(t reflect.Type) map[string]reflect.Type {
	for t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	keys := map[string]reflect.Type{}
	if t.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(t) {
			if key := field.Tag.Get("toml"); key != "" && key != "-" {
				keys[key] = field.Type
			}
		}
	}
	return keys
}

// wordMistake quotes the line, and speaks of TOML's types where the library names Go's.
func wordMistake(mistake *toml.DecodeError, text []byte) string {
	cause := strings.TrimPrefix(mistake.Error(), "toml: ")
	if match := regexp.MustCompile(`^cannot decode TOML (.+?) into .*?(\S+)$`).FindStringSubmatch(cause); match != nil {
		wanted := "a table"
		switch goType := match[2]; {
		case goType == "string":
			wanted = "text in quotes"
		case strings.HasSuffix(goType, "float64") && !strings.HasPrefix(goType, "map"):
			wanted = "a number"
		case strings.Contains(goType, "[]"):
			wanted = "a list in brackets"
		}
		cause = fmt.Sprintf("expected %s, but got this %s", wanted, match[1])
	}
	line, _ := mistake.Position()
	if lines := bytes.Split(text, []byte("\n")); line >= 1 && line <= len(lines) {
		cause += fmt.Sprintf(", in %#.100q", bytes.TrimSpace(lines[line-1]))
	}
	return cause
}
