package main

// Staggered describes the kernels of staggered.go.
func (Families) Staggered(t *Target) {
	t.Types("staggered_row.go")
	momentum(t)
	addDifference(t)
	addThenScale(t)
}

func momentum(t *Target) {
	t.Func("momentum", "func(next, rate, q, u, v []float32, row *MomentumRow)")
	row := t.Dereference(t.Param("row"))
	scalar := func(name string) Vec { return t.Broadcast(Address(row.Field(name))) }
	q, u, v, n := t.Pointer("q"), t.Pointer("u"), t.Pointer("v"), t.Len("next")

	// There are too few general registers for a pointer per neighbour, so
	// indices and the less used pointers are made where they are needed.
	t.Each(n, func(at Cursor) {
		index := t.Copy(at.Index)
		t.ADDQ(Address(row.Field("Start")), index)
		load := func(field, index Reg, offset int) Vec {
			return t.Load(Mem{Base: field, Index: index, Scale: 4, Disp: 4 * offset}, at.Mask)
		}
		less := func(distance Op) Reg {
			lower := t.Copy(index)
			t.SUBQ(distance, lower)
			return lower
		}
		column := func(name string) Vec { return at.Load(t.Copy(Address(row.Field(name).Base()))) }
		here := load(q, index, 0)
		flux := func(carrier Reg, offset int, neighbour Vec) Vec {
			behind := load(carrier, less(Address(row.Field("Back"))), offset)
			return t.Mul(t.Add(behind, load(carrier, index, offset)), t.Add(here, neighbour))
		}

		south, north := load(q, index, -1), load(q, index, 1)
		alongY := t.Mul(t.Sub(south, here), column("South"))
		t.AddProduct(alongY, t.Sub(north, here), column("North"))
		t.AddProduct(alongY, t.Sub(flux(v, 0, south), flux(v, 1, north)), column("AlongY"))

		rowLength := Address(t.Param("next").Len())
		west := load(q, less(rowLength), 0)
		inflow := flux(u, 0, west)
		t.ADDQ(rowLength, index)
		east := load(q, index, 0)
		alongX := t.Mul(t.Sub(west, here), scalar("West"))
		t.AddProduct(alongX, t.Sub(east, here), scalar("East"))
		t.AddProduct(alongX, t.Sub(inflow, flux(u, 0, east)), scalar("AlongX"))

		change, rate := t.Add(alongX, alongY), t.Pointer("rate")
		t.AddProduct(here, scalar("Before"), at.Load(rate))
		t.AddProduct(here, scalar("Now"), change)
		at.Store(change, rate)
		at.Store(here, t.Pointer("next"))
	})
	t.Return()
}

func addDifference(t *Target) {
	t.Func("addDifference", "func(dst, a, b, weight []float32, scale float32)")
	dst, a, b, weight, scale := t.Pointer("dst"), t.Pointer("a"), t.Pointer("b"), t.Pointer("weight"), t.Float("scale")
	t.Each(t.Len("dst"), func(at Cursor) {
		sum := at.Load(dst)
		t.AddProduct(sum, t.Mul(scale, at.Load(weight)), t.Sub(at.Load(a), at.Load(b)))
		at.Store(sum, dst)
	})
	t.Return()
}

func addThenScale(t *Target) {
	t.Func("addThenScale", "func(dst, src, weight []float32, alpha float32)")
	dst, src, weight, alpha := t.Pointer("dst"), t.Pointer("src"), t.Pointer("weight"), t.Float("alpha")
	t.Each(t.Len("dst"), func(at Cursor) {
		at.Store(t.Mul(t.MulAdd(alpha, at.Load(src), at.Load(dst)), at.Load(weight)), dst)
	})
	t.Return()
}
