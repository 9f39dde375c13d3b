package main

// Readings describes the kernel of readings.go.
func (Families) Readings(t *Target) {
	t.Func("maskReadings", "func(values, mask, wanted, limits []float32)")
	values, mask, wanted, limits := t.Pointer("values"), t.Pointer("mask"), t.Pointer("wanted"), t.Pointer("limits")
	zero, one, two := t.Zero(), t.Const(1), t.Const(2)
	t.Each(t.Len("values"), func(at Cursor) {
		x, limit := at.Load(values), at.Load(limits)
		known := t.Less(t.Min(one, x), two) // which NaN is not
		read := t.Keep(known, at.Load(wanted))
		at.Store(t.Keep(t.Less(zero, read), t.Clamp(x, t.Sub(zero, limit), limit)), values)
		at.Store(read, mask)
	})
	t.Return()
}
