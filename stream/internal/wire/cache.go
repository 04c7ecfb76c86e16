package wire

import "sync"

// cacheBytes bounds a cache by the size of its schemas as messages. In memory they are a few times larger.
const cacheBytes = 4 << 20

// cache remembers something for each schema. When full it starts afresh, since a topic has few at a time.
type cache[K comparable, V any] struct {
	mu      sync.RWMutex
	entries map[K]V
	size    int
}

func (c *cache[K, V]) get(key K) (V, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	value, ok := c.entries[key]
	return value, ok
}

// put stores value unless another goroutine was first, and returns what is stored.
func (c *cache[K, V]) put(key K, value V, size int) V {
	c.mu.Lock()
	defer c.mu.Unlock()
	if first, ok := c.entries[key]; ok {
		return first
	}
	if c.size += size; c.entries == nil || c.size > cacheBytes {
		c.entries, c.size = map[K]V{}, size
	}
	c.entries[key] = value
	return value
}
