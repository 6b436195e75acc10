from llfp.engines.exact import Model
from llfp.terms import bits
from llfp.terms.term import SOURCE_CHOICE, Symbol, apply, constant, variable

x, choice, f = variable(8, Symbol("x")), variable(8, Symbol("choice", SOURCE_CHOICE)), Symbol("f")
total = bits.add(apply(8, f, x), choice)


def test_what_a_model_does_not_list_is_zero():
    assert Model().holds(bits.equals(total, 0))
    assert Model({x: 3, choice: 2}, {(f, (3,)): 255}).evaluate([total])[total] == 1
    assert Model({x: 4, choice: 2}, {(f, (3,)): 255}).evaluate([total])[total] == 2


def test_specialising_keeps_the_variables_of_one_kind():
    model = Model({x: 3, choice: 2}, {(f, (3,)): 7})
    assert model.specialise(total, SOURCE_CHOICE) is bits.plus(choice, 7)
    assert model.specialise(total, 0) is constant(8, 9)
