package cylinder

import (
	"runtime"
	"testing"
)

func TestTheCacheFindsEveryChannelInUseAndKeepsFewOthers(t *testing.T) {
	cache := newChannelCache()
	get := func(i int) *channel {
		c, err := cache.get(100+float64(i), 14)
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	var held [12]*channel
	for i := range held {
		held[i] = get(i)
	}
	runtime.GC()
	for i, c := range &held {
		if get(i) != c {
			t.Errorf("channel %d was built again while it was in use", i)
		}
	}
	clear(held[:])
	runtime.GC()
	get(len(held))
	if len(cache.inUse) > len(cache.latest)+1 {
		t.Errorf("the cache keeps %d channels that nobody uses", len(cache.inUse))
	}
}
