package bench

import (
	"slices"
	"strings"
)

// mapped returns what f gives for each item.
func mapped[T, U any](items []T, f func(T) U) (results []U) {
	for _, item := range items {
		results = append(results, f(item))
	}
	return results
}

// filtered returns the items that keep accepts.
func filtered[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// grouped parts the items by their keys. Groups are in the order of their first items.
func grouped[T any](items []T, key func(T) string) (groups [][]T) {
	places := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := places[k]; !seen {
			places[k], groups = len(groups), append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], item)
	}
	return groups
}

// distinct returns the first item with each key.
func distinct[T any](items []T, key func(T) string) []T {
	return mapped(grouped(items, key), func(group []T) T { return group[0] })
}

// sentenceList joins words as in "a, b and c".
func sentenceList(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}
