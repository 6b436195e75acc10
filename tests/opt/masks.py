"""Proving `lower-fpclass` mask by mask."""

from opt.instances import suffix

from llfp import ir
from llfp.check.decide import decide
from llfp.check.result import Verdict
from llfp.ieee.formats import FORMATS
from llfp.kernel.options import Options
from llfp.opt import optimize

FORMS = {
    "strict": ("", "strictfp"),
    "plain": ("", ""),
    "flushing": ("", '"denormal-fp-math"="preserve-sign"'),
    "dynamic": ("", '"denormal-fp-math"="dynamic"'),
    "systemz": ('target triple = "s390x-unknown-linux-gnu"', "strictfp"),
}


def wrong_masks(type_, form, masks):
    """Those whose lowering is not done or not proved. The value comes from bits, so every encoding is covered."""
    (triple, attributes), bits = FORMS[form], f"i{FORMATS[type_].stored_width}"
    definitions = (
        f"define i1 @f{mask}({bits} %n) {attributes} {{\n%x = bitcast {bits} %n to {type_}\n"
        f"%r = call i1 @llvm.is.fpclass.{suffix(type_)}({type_} %x, i32 {mask})\nret i1 %r\n}}\n"
        for mask in masks
    )
    text = "\n".join([triple, *definitions])
    before, after = (ir.parse(each, "masks") for each in (text, optimize(text, "lower-fpclass", check=False).text))

    def is_right(name):
        is_gone = not any("fpclass" in (each.callee_name or "") for each in after.functions[name].instructions())
        return is_gone and decide(before.functions[name], after.functions[name], Options()).verdict is Verdict.CORRECT

    return [mask for mask in masks if not is_right(f"f{mask}")]
