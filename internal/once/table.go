package once

import (
	"runtime"
	"sync"
	"weak"
)

// A Table shares a value among all who ask for its key, for as long as one of them holds it. The zero value is ready.
type Table[K comparable, V any] struct {
	mu     sync.Mutex // guards values
	values map[K]weak.Pointer[V]
}

// Get returns the value of a key, and calls build if there is none. That should be quick, since others wait for it.
// It may return nil, which is not kept.
func (t *Table[K, V]) Get(key K, build func() *V) *V {
	t.mu.Lock()
	defer t.mu.Unlock()
	value := t.values[key].Value()
	if value != nil {
		return value
	}
	if value = build(); value == nil {
		return nil
	}
	if t.values == nil {
		t.values = map[K]weak.Pointer[V]{}
	}
	t.values[key] = weak.Make(value)
	runtime.AddCleanup(value, t.forget, key)
	return value
}

func (t *Table[K, V]) forget(key K) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.values[key].Value() == nil { // it may have been built again
		delete(t.values, key)
	}
}
