import random
import re

import pytest

from jaxmlp.check.describe import describe_file
from jaxmlp.check.judge import check_file, check_rules
from jaxmlp.check.network import Network
from jaxmlp.check.results import FileVerdict
from jaxmlp.errors import InputError

NETWORK = Network.named("classification")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("x = (1 +", "bad syntax"),
        ("x = 2 − 1", "bad syntax: invalid character '−'"),
        ("x = 1\0", "bad syntax"),
        ("O2[0] - l[0]", "expected one equation"),
        ("x = 1; z = 2", "expected one equation"),
        ("import os", "expected one equation"),
        ("x = alpah", "Unknown name 'alpah'. Did you mean 'alpha'?"),
        ("x = y", "Unknown name 'y'"),
        ("x = sigmod(1)", "Unknown function 'sigmod'. Did you mean 'sigmoid'?"),
        ("x = d(O2[0], X2[0])", "Unknown function 'd'"),
        ("x = sum(l[n] for n in output)", "Did you mean 'outputs'?"),
        ("x = sum(l)", "must have the form"),
        ("x = O1[1](1 - O1[1])", "Products need *"),
        ("x = O1", "O1 takes 1 index, but O1 has none"),
        ("x = alpha[0]", "alpha takes no index"),
        ("x = O1[j]", "the index j is neither on the left nor summed over"),
        ("x = delta[m]", "the index m is neither on the left nor summed over"),
        ("x = a1[0,n] * O1[j]", "the index j is neither on the left nor summed over"),
        ("x = sigmoid'(1)", "bad syntax: unterminated string literal."),
        ("x[k] = k", "k is an index"),
        ("x = O1[4]", "O1[4] is out of range"),
        ("x = O1[-1]", "out of range"),
        ("x = X1[0]", "bias unit"),
        ("a0[i,0] = 0", "the second index of a0 runs from 1 to 3"),
        ("a1[0,n] = sum(O0[k] for k in hidden)", "O0[3] is out of range"),
        ("a1[p,q] = 0", "line 2 already states"),
        ("delta[k] = 0", "line 1 already states"),
        ("O1[k] = 0", "O1 is given"),
        ("x = 1 if l[0] == 1 else 0", "index"),
        ("x = ...", "still to be filled in"),
        ("x = 'text'", "not part of the rule format"),
        ("x = alpha.real", "not part of the rule format"),
        ("x = (lambda: 1)()", "not part of the rule format"),
        ("x = 1j", "not part of the rule format"),
        ("x = 1 / 0", "divides by zero"),
        ("x = 9**9**9", "exponent beyond the limit of ±100"),
        ("x = alpha^9^9^9", "exponent beyond the limit"),
        ("x = alpha**-101", "exponent beyond the limit"),
        ("x = ((9**99)**99)**99", "overflows"),
        ("x = 1e999999999", "limit of 40 digits"),
        ("x = 1e-99999999999999999999999", "limit of 40 digits"),
        ("x = " + "9" * 1000, "limit of 40 digits"),
        ("x[a,b,c,d,e] = 1", "more than 4 indices"),
        ("x = " + "-" * 1900 + "1", "deeper than 200"),
        ("x = " + "(" * 500 + "1" + ")" * 500, "nested"),
        ("x = " + "1+" * 2000 + "1", "at most 2,000 characters"),
        ("#" * 60_000, "50,000 characters"),
        ("a1[0,0] = sum(1 for n in range(99999999999999999999))", "limit of 250,000 terms"),
        ("a1[0,0] = " + "sum(" * 20 + "1" + " for n in hidden)" * 20, "limit of 250,000 terms"),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_the_line_and_the_cause_are_given(right, line, cause):
    with pytest.raises(InputError, match=f"^line 4: .*{re.escape(cause)}"):
        check_rules(right + line, NETWORK)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["p = q", "q = p", "a1[0,0] = p"], "p is defined in terms of itself"),
        (["p[0] = 1", "a1[0,n] = p[n]"], r"p\[1\] is out of range: no line defines it"),
        (["p[0,n] = 1", "p[k,0] = 2", "a1[0,0] = p[0,0]"], r"line 5: line 4 defines p\[0,0\] too"),
        ([f"a1[{k},n] = 0" for k in range(4)], "line 2: other lines already state every weight"),
        ([f"p{i} = 1" for i in range(300)], "line 301: .* at most 300 equations"),
        (["p0 = 1", *(f"p{i + 1} = p{i}" for i in range(250)), "a1[0,0] = p250"], "deeper than"),
    ],
)
def test_faults_between_lines(right, lines, cause):
    with pytest.raises(InputError, match=cause):
        check_rules(right + "\n".join(lines), NETWORK)


def test_a_weight_with_no_rule_is_named(right):
    with pytest.raises(InputError, match=re.escape("no rule for a0[1,:], a0[2,:].")):
        check_rules(right.replace("a0[i,k]", "a0[0,k]").replace(" * O0[i]", ""), NETWORK)


def test_swapped_indices_that_leave_their_range_are_named(right):
    text = right.replace("delta[n] * a1[k,n]", "delta[n] * a1[n,k]")
    with pytest.raises(InputError, match=r"out of range.*swapped indices.*a1\[k,n\] for a1\[n,k\]"):
        check_rules(text, NETWORK)


def test_nothing_in_a_file_is_run(right, tmp_path):
    marker = tmp_path / "ran"
    for call in (f"open({str(marker)!r}, 'w')", f"__import__('os').mkdir({str(marker)!r})"):
        for line in (call, f"x = {call}", f"x = O1[{call}]", f"x = sum(1 for n in {call})"):
            with pytest.raises(InputError, match="line 4"):
                check_rules(right + line, NETWORK)
    assert not marker.exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read"),
        (b"", "no equations"),
        (b"# none", "no equations"),
        (b"\xff", "UTF-8"),
    ],
)
def test_unusable_files(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "rules").write_bytes(content)
    result = check_file(tmp_path / "rules", NETWORK)
    assert result.verdict == "unusable"
    assert cause in result.error


def test_a_file_from_another_editor_reads_the_same(right, tmp_path):
    text = "\ufeff# σ′\r\n\r\n" + "".join(f" \t{line} # note\r\n" for line in right.splitlines())
    (tmp_path / "rules").write_bytes(text.encode())
    result = check_file(tmp_path / "rules", NETWORK)
    assert [(rule.line, rule.verdict) for rule in result.rules] == [(4, "right"), (5, "right")]


@pytest.mark.parametrize(
    ("first", "then", "tail", "verdict"),
    [
        ("O1[1]", "{0} + {0}", "0 * p50", "right"),
        ("O1[1] + O2[1] + l[1]", "{0} * {0} + 1", "p50", "wrong"),
        ("9", "{0}^99", "p50", "wrong"),
        ("9", "9^{0}", "p50", "wrong"),
        ("alpha", "exp({0})", "p50", "wrong"),
        ("X2[0] + X2[1] + X1[1]", "1 / ({0} + O0[1])", "p50 - p50", "right"),
    ],
)
def test_definitions_that_blow_up_still_get_a_verdict(right, first, then, tail, verdict):
    chain = [f"p0 = {first}", *(f"p{i + 1} = " + then.format(f"p{i}") for i in range(50))]
    text = "\n".join([f"{right.rstrip()} + ({tail})", *chain])
    assert [rule.verdict for rule in check_rules(text, NETWORK)] == ["right", verdict]


def arbitrary_formula(rng, depth):
    if depth == 0:
        index = rng.choice("kkn012")
        names = [f"{name}[{index}]" for name in ("O1", "O1", "O2", "X2", "l", "delta")]
        return rng.choice([*names, "a1[k,n]", "alpha", "0", "1", "0.5", "99", "1e39", "(k == n)"])
    x, y = (arbitrary_formula(rng, rng.randrange(depth)) for _ in range(2))
    forms = [f"({x} {sign} {y})" for sign in "+-*/^"] + [f"-{x}", f"sum({x} for n in outputs)"]
    return rng.choice(forms + [f"{name}({x})" for name in ("exp", "log", "sigmoid")])


def arbitrary_text(rng, right):
    tokens = re.findall(r"\w+|\W", right)
    match rng.randrange(4):
        case 0:
            codes = (rng.randrange(rng.choice([128, 0x3000, 0x110000])) for _ in range(40))
            return "".join(map(chr, codes))
        case 1:
            return right + "x = " + "".join(rng.choices(tokens, k=rng.randrange(8)))
        case 2:
            extra = ["**", "^", ".", "if", "\\", "'", "{", ":=", "é", "[]", "()", "*", "async", ""]
            for _ in range(rng.randrange(1, 3)):
                tokens[rng.randrange(len(tokens))] = rng.choice(tokens + extra)
            return "".join(tokens)
    return right.replace("delta[n] * O1[k]", arbitrary_formula(rng, 4))


@pytest.mark.filterwarnings("error")
def test_arbitrary_text_gets_a_verdict_or_a_clear_error(right):
    rng, seen = random.Random(0), set()
    for _ in range(400):
        text = arbitrary_text(rng, right)
        try:
            rules = check_rules(text, NETWORK)
        except InputError as error:
            assert re.match(r"line \d+: \S|has no rule for|holds no equations", str(error)), text
            assert len(str(error)) < 500
            seen.add("unusable")
        else:
            assert describe_file(FileVerdict("file", "wrong", rules), NETWORK)
            seen.update(rule.verdict for rule in rules)
    assert seen == {"right", "wrong", "unusable"}
