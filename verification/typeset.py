"""Formulas as Typst maths."""

from fractions import Fraction

from jaxmlp.check.language.expressions import Apply, Choice, Expression, Partial, Pick, Ref, Sum

# How tightly each form holds together. One that is looser than its place needs brackets.
TERMS, SUM, PRODUCT, FRACTION, ATOM = range(5)


def typeset(expression: Expression) -> str:
    return _typeset(expression)[0]


def _typeset(expression: Expression) -> tuple[str, int]:
    match expression:
        case Fraction():
            return f"{float(expression):g}".replace("-", "−"), TERMS if expression < 0 else ATOM
        case Ref():
            return _name(expression), ATOM
        case Partial(of, by):
            return f"frac(partial {_name(of)}, partial {_name(by)})", FRACTION
        case Choice(left, "eq", right, 1, 0):
            return f"delta_({left} {right})", ATOM
        case Sum(letter, _, term):
            return f"sum_({letter}) {_within(term, SUM)}", SUM
        case Apply("+" | "-" as sign, (left, right)):
            return f"{typeset(left)} {sign} {_within(right, SUM)}", TERMS
        case Apply("neg", (operand,)):
            open_sum = _typeset(operand)[1] == SUM
            return f"-{_within(operand, SUM)}", TERMS if open_sum else PRODUCT
        case Apply("*", _):
            # A sum's sign governs all that follows it, so only a last factor goes unbracketed.
            *others, last = _factors(expression)
            first, *rest = [*(_within(x, PRODUCT) for x in others), _within(last, SUM)]
            rest = [f"({x})" if x.startswith("-") else x for x in rest]
            text = first + "".join(f" {'dot' if x[0].isdigit() else 'thin'} {x}" for x in rest)
            return text, SUM if isinstance(last, Sum) else PRODUCT
        case Apply("/", (above, below)):
            return f"frac({typeset(above)}, {typeset(below)})", FRACTION
        case Apply("**", (base, power)):
            return f"{_within(base, ATOM)}^({typeset(power)})", FRACTION
        case Apply("exp", (operand,)):
            return f"e^({typeset(operand)})", FRACTION
        case Apply("log", (operand,)):
            return f"log {_within(operand, ATOM)}", PRODUCT
        case Pick(Apply("softmax", (Ref(name),)), (index,)):
            own, other = (Apply("exp", (Ref(name, (at,)),)) for at in (index, "j"))
            return _typeset(Apply("/", (own, Sum("j", None, other))))
        case Apply("sigmoid", (operand,)):
            return f"sigma ({typeset(operand)})", ATOM
    raise ValueError(f"{expression} cannot be typeset.")


def _factors(expression: Expression) -> list[Expression]:
    match expression:
        case Apply("*", (left, right)):
            return [*_factors(left), right]
    return [expression]


def _within(expression: Expression, needed: int) -> str:
    text, binding = _typeset(expression)
    return text if binding >= needed else f"({text})"


def _name(ref: Ref) -> str:
    if not ref.indices:
        return ref.name
    layer = f"^(({ref.name[1]}))" if ref.name[1:] else ""
    return f"{ref.name[0]}_({' '.join(map(str, ref.indices))}){layer}"
