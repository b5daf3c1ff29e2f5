import re

import pytest

from jaxmlp.check.catalogue import ready_network
from jaxmlp.check.judge import check_file, check_text
from jaxmlp.errors import InputError

NETWORK = ready_network("classification")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("x = (1 +", "bad syntax"),
        ("x = 2 ¿ 1", "bad syntax: '¿' is not part of the format"),
        ("x = 1\0", "bad syntax"),
        ("O2[0] - l[0]", "expected one equation"),
        ("x = alpha / 2 O1[1]", "could mean `(alpha / 2) * O1[1]` or `alpha / (2 * O1[1])`"),
        ("x = O2(1)", "could mean `O2[1]` or `O2 * 1`"),
        ("x = log O2[1] l[1]", "could mean `log(O2[1]) * l[1]` or `log(O2[1] * l[1])`"),
        ("x = O2 · l", "could mean `u * v`, entry by entry, or `u @ v`"),
        ("x = e^-X1[1]; e = 2", "could mean `exp(-X1[1])` or `power(e, -X1[1])`"),
        ("x = 1 000", "could mean"),
        ("x = softmax'(X2)", "the whole Jacobian or its diagonal"),
        ("x = eta * alpha", "cannot both be the rate"),
        ("x = a1 @ O1", "shapes [4,3] and [4] do not fit in a product of matrices. A transpose"),
        (
            "x = a1 - outer(O2, O1)",
            "[4,3] and [3,4] do not fit: - works entry by entry. A transpose",
        ),
        ("x = a1 * O2", "use @"),
        ("weights W[2]", "belongs in the network file"),
        ("(1 - decay)", "expected one equation"),
        ("if late: a1[0,0] = 0", "bad syntax"),
        ("O2 l", "expected one equation"),
        ("for k in range(1):", "expected one equation"),
        ("x = alpha // 2", "bad syntax"),
        ("x = alpha % 2", "bad syntax"),
        ("- dE/dX2 = l - O2", "is not a name"),
        ("x = a1[:, None]", "only a vector can be given a new axis"),
        ("x = O2[:, None] * a1", "the shapes [3,1] and [4,3] do not fit"),
        ("x = alpah", "Unknown name 'alpah'. Did you mean 'alpha'?"),
        ("x = y", "Unknown name 'y'"),
        ("x = sigmod(1)", "Unknown name 'sigmod'. Did you mean 'sigmoid'?"),
        ("x = sum(l[n] for n in output)", "Did you mean 'outputs'?"),
        ("x = exp(l[n] for n in outputs)", "must have the form"),
        ("x = exp(1, 2)", "exp is not a function of 2 arguments"),
        ("a1[0,0] = O1", "a1[0,0] is a number, but the right side is [4]"),
        ("x = alpha[0]", "alpha takes no index"),
        ("x = O1[j]", "the index j is neither on the left nor summed over"),
        ("x = delta[m]", "the index m is neither on the left nor summed over"),
        ("x = a1[0,0] * O1[n] * O1[j]", "the index j is neither on the left nor summed over"),
        ("x[k] = k", "k is an index"),
        ("x = O1[4]", "O1[4] is out of range"),
        ("x = O1[-1]", "out of range"),
        ("x = X1[0]", "bias unit"),
        ("a0[i,0] = 0", "the second index of a0 runs from 1 to 3"),
        ("a1[0,n] = sum(O0[k] for k in hidden)", "O0[3] is out of range"),
        ("a1[p,q] = 0", "line 2 already states"),
        ("delta[k] = 0", "line 1 already states"),
        ("O1[k] = 0", "O1 is given"),
        ("x = 1 if l[0] == 1 else 0", "compare indices only"),
        ("x = 'text'", "bad syntax"),
        ("x = alpha.real", "bad syntax"),
        ("x = (lambda: 1)()", "bad syntax"),
        ("x = 1j", "Unknown name 'j'"),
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
        ("x = " + "(" * 500 + "1" + ")" * 500, "deeper than 200"),
        ("x = " + "1+" * 2000 + "1", "at most 2,000 characters"),
        ("#" * 60_000, "50,000 characters"),
        ("a1[0,0] = sum(1 for n in range(99999999999999999999))", "limit of 250,000 terms"),
        ("a1[0,0] = " + "sum(" * 20 + "1" + " for n in hidden)" * 20, "limit of 250,000 terms"),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_the_line_and_the_cause_are_given(right, line, cause):
    with pytest.raises(InputError, match=f"^line 4: .*{re.escape(cause)}"):
        check_text(right + line + "\na1[1,1] = x" * line.startswith("x ="), NETWORK)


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
        check_text(right + "\n".join(lines), NETWORK)


def test_a_file_with_no_rule_names_the_weights():
    with pytest.raises(InputError, match="has no rule for a0, a1"):
        check_text("delta = O2 - l", NETWORK)


def test_swapped_indices_that_leave_their_range_are_named(right):
    text = right.replace("delta[n] * a1[k,n]", "delta[n] * a1[n,k]")
    with pytest.raises(InputError, match=r"out of range.*swapped indices.*a1\[k,n\] for a1\[n,k\]"):
        check_text(text, NETWORK)


def test_nothing_in_a_file_is_run(right, tmp_path):
    marker = tmp_path / "ran"
    for call in (f"open({str(marker)!r}, 'w')", f"__import__('os').mkdir({str(marker)!r})"):
        for line in (call, f"x = {call}", f"x = O1[{call}]", f"x = sum(1 for n in {call})"):
            with pytest.raises(InputError, match="line 4"):
                check_text(right + line, NETWORK)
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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_file_from_another_editor_reads_the_same(right, tmp_path, encoding):
    text = "\ufeff# σ′\r\n\r\n" + "".join(f" \t{line} # note\r\n" for line in right.splitlines())
    (tmp_path / "rules").write_bytes(text.encode(encoding))
    result = check_file(tmp_path / "rules", NETWORK)
    assert [(rule.line, rule.verdict) for rule in result.rules] == [(4, "right"), (5, "right")]


@pytest.mark.parametrize(
    ("first", "then", "tail", "verdict"),
    [
        ("O1[1]", "{0} + {0}", "0 * p50", "right"),
        ("O1[1] + O2[1] + l[1]", "{0} * {0} + 1", "p50", "wrong"),
        ("9 * alpha", "{0}^99", "p50", "wrong"),
        ("9 * alpha", "9^{0}", "p50", "wrong"),
        ("alpha", "exp({0})", "p50", "wrong"),
        ("X2[0] + X2[1] + X1[1]", "1 / ({0} + O0[1])", "p50 - p50", "right"),
    ],
)
def test_definitions_that_blow_up_still_get_a_verdict(right, first, then, tail, verdict):
    chain = [f"p0 = {first}", *(f"p{i + 1} = " + then.format(f"p{i}") for i in range(50))]
    text = "\n".join([f"{right.rstrip()} + ({tail})", *chain])
    assert [rule.verdict for rule in check_text(text, NETWORK).rules] == ["right", verdict]
