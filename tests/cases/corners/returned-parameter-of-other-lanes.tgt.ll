define <2 x i16> @f(<4 x i8> returned noundef %p) {
  ret <2 x i16> zeroinitializer
}
