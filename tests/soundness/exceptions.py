"""Landing pads. An exception is an object with some of the types that clauses name, as if by inheritance."""

from soundness.lanes import Inconclusive, Pointer, Unsupported

PREAMBLE = """
@type.a = external constant ptr
@type.b = external constant ptr
declare i32 @__gxx_personality_v0(...)
"""
TYPES = ("@type.a", "@type.b", "null")


def _number(world, type_):
    if not isinstance(type_, Pointer) or type_.offset:
        raise Inconclusive
    return world.type_numbers.setdefault(type_.object, len(world.type_numbers) + 1)


def caught(run, pad, thrown):
    """The value of a landing pad, or None if the exception passes it by."""
    if pad.opcode != "landingpad" or "filter" in pad.detail:
        raise Unsupported("such a landing pad")
    world = run.world
    for (type_,) in map(run.constant, pad.operands):
        number = _number(world, type_)
        if not type_.address or world.decides(("has a type", thrown, type_.object), 0.5):
            return [thrown, number]
    if world.decides(("is inlined where it is caught", thrown), 0.3):  # the pad then has its caller's clauses too
        return [thrown, 1000]
    return [thrown, 0] if "cleanup" in pad.flags else None


OPERATIONS = {"eh.typeid.for": lambda run, instruction, operation, type_: [_number(run.world, type_[0])]}


def _invoke(writer, pad):
    """Any call, in a block that ends with it."""
    if writer.caller or writer.chance(0.6):
        writer.call(*writer.random.choice((("void", "@opaque"), ("void", "@use", f"ptr {writer.pick('ptr')}"))))
    else:
        writer.callee()
    writer.lines[-1] = writer.lines[-1].replace("call ", "invoke ", 1)
    writer.lines[-1] += f" to label %{(fine := writer.fresh('fine'))} unwind label %{pad}"
    writer.start(fine)


def statement(writer):
    """A call with handlers and perhaps a cleanup, as a C++ front end writes them."""
    if writer.depth > 1:
        return
    random, pad, after = writer.random, writer.fresh("pad"), writer.fresh("tried")
    types = sorted(random.sample(TYPES, random.choice((0, 1, 1, 2))), key="null".__eq__)
    writer.extras["personality"] = "personality ptr @__gxx_personality_v0"
    writer.nested(lambda: _invoke(writer, pad))
    writer.lines.append(f"  br label %{after}")
    ways = [f"[ 0, %{writer.label} ]"]
    writer.start(pad)
    cleans_up = not types or writer.chance(0.4)
    clauses = " cleanup" * cleans_up + "".join(f" catch ptr {each}" for each in types)
    exception = "{ ptr, i32 } " + writer.add("", f"landingpad {{ ptr, i32 }}{clauses}")
    selector = writer.add("", f"extractvalue {exception}, 1")
    writer.nested(writer.store if cleans_up else bool)
    for number, type_ in enumerate(types, 1):
        handler, other = writer.fresh("handler"), writer.fresh("other")
        if type_ != "null":
            own = writer.add("", f"call i32 @llvm.eh.typeid.for.p0(ptr {type_})")
            test = writer.add("", f"icmp eq i32 {selector}, {own}")
            writer.lines.append(f"  br i1 {test}, label %{handler}, label %{other}")
            writer.start(handler)
        writer.nested(writer.store if writer.chance(0.5) else bool)
        writer.lines.append(f"  br label %{after}")
        ways.append(f"[ {number}, %{writer.label} ]")
        if type_ != "null":
            writer.start(other)
    if "null" not in types:
        writer.lines.append(f"  resume {exception}")
    writer.start(after)
    writer.add("i32", f"phi i32 {', '.join(ways)}")


STATEMENTS = {statement: 1}
