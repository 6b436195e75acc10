; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, nocreateundeforpoison: a source that gives poison in one lane breaks its promise, so the other lane is free.
define <2 x float> @src(i1 noundef %c) nocreateundeforpoison {
  %r = select i1 %c, <2 x float> <float poison, float 1.0>, <2 x float> zeroinitializer
  ret <2 x float> %r
}

define <2 x float> @tgt(i1 noundef %c) nocreateundeforpoison {
  ret <2 x float> zeroinitializer
}
