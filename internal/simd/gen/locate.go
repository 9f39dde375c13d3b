package main

// Locate describes the kernels of locate.go.
func (Families) Locate(t *Target) {
	if t.NEON() {
		return
	}
	t.Types("cell.go")
	locateOnAxis(t.Doubles())
	locateInPeriod(t.Doubles())
}

func locateOnAxis(d Doubles) {
	d.Func("locateOnAxis", "func(first []int, along []float32, coordinates []float64, axis *Axis, stride int)")
	first, along, coordinates := d.Pointer("first"), d.Pointer("along"), d.Pointer("coordinates")
	axis := d.Target.Param("axis").Dereference(d.Int("axis"))
	spans, firstCell := d.Copy(Address(axis.Field("spans").Base())), d.Copy(Address(axis.Field("firstCell").Base()))
	lo, hi := d.Broadcast(Address(axis.Field("lo"))), d.Broadcast(Address(axis.Field("hi")))
	binsPerUnit, stride := d.Broadcast(Address(axis.Field("binsPerUnit"))), d.Param("stride")
	// Indices pass through memory, and each span is loaded by itself: gathering instructions take three times as long.
	bins, cells := d.AllocLocal(d.Bytes()/2), d.AllocLocal(d.Bytes())
	d.EachWhole(d.Len("coordinates"), func(i Reg) {
		at := d.Min(hi, d.Max(d.Clone(Mem{Base: coordinates, Index: i, Scale: 8}), lo))
		d.VMOVUPS(d.Truncate(d.Mul(d.Sub(at, lo), binsPerUnit)), bins)
		index := d.GP64()
		for lane := range d.Lanes {
			d.MOVLQSX(bins.Offset(4*lane), index)
			d.MOVLQSX(Mem{Base: firstCell, Index: index, Scale: 4}, index)
			d.MOVQ(index, cells.Offset(8*lane))
		}

		// A coordinate nearly always lies in the first cell of its bin, or in the next.
		again := d.NewLabel("again")
		d.Mark(again)
		span := d.LoadRecords(spans, cells)
		past := d.Less(span[1], at) // −1 or 0
		cell := d.apply(d.VPSUBQ, past, span[3])
		from, to := d.Select(past, span[1], span[0]), d.Select(past, span[2], span[1])
		d.VMOVUPS(cell, cells)
		d.JumpIfLess(to, at, again)

		perWidth := d.Div(d.Const(1), d.Sub(to, from))
		d.VMOVUPS(d.Narrow(d.Mul(d.Sub(at, from), perWidth)), Mem{Base: along, Index: i, Scale: 4})
		sum := Mem{Base: first, Index: i, Scale: 8}
		d.VMOVUPS(d.apply(d.VPADDQ, sum, d.apply(d.VPMULDQ, stride, cell)), sum)
	})
	d.Return()
}

func locateInPeriod(d Doubles) {
	d.Func("locateInPeriod", "func(first []int, along []float32, times []float64, frequency, cells float64, stride int)")
	first, along, times := d.Pointer("first"), d.Pointer("along"), d.Pointer("times")
	frequency, cells, stride := d.Param("frequency"), d.Param("cells"), d.Param("stride")
	d.EachWhole(d.Len("times"), func(i Reg) {
		phase := d.Mul(frequency, Mem{Base: times, Index: i, Scale: 8})
		place := d.Mul(d.Sub(phase, d.Floor(phase)), cells)
		place = d.And(place, d.Less(place, cells))
		d.VMOVUPS(d.Narrow(d.Sub(place, d.Floor(place))), Mem{Base: along, Index: i, Scale: 4})
		d.VMOVUPS(d.apply(d.VPMULDQ, stride, d.Extend(d.Truncate(place))), Mem{Base: first, Index: i, Scale: 8})
	})
	d.Return()
}
