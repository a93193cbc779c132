use crate::*;

/// The whole number that the last line of `script` comes to.
#[track_caller]
fn number(script: &str) -> i64 {
    let (setup, last) = script.rsplit_once('\n').unwrap_or(("", script));
    shape(&format!("{setup}\nF.pad(x, (0, 100 + ({last})))"), "0").parse::<i64>().unwrap() - 100
}

#[test]
fn arithmetic_is_pythons() {
    for (expression, value) in [
        ("-7 // 2", -4),
        ("-7 % 3", 2),
        ("-2 ** 2", -4),
        ("2 ** 3 ** 2", 512),
        ("1 + 2 * 3 - 4 - 1", 2),
        ("int(7 / 2) + round(2.5) + math.ceil(0.1)", 6),
        ("0b11 + 0x10 + 1_000 + (1 << 2 | 1)", 1024),
        ("(1 < 2 < 2) + (1 < 2 <= 2) + (not 1 == 2)", 2),
        ("(0 or 5) if 3 not in (1, 2) and None is None else 9", 5),
        ("sum(i * j for i in range(4) if i % 2 for j in [1, 10])", 44),
        ("max([3, 8][::-1][0], len('abc' + 'd' * 2))", 8),
        ("{'a1': 4, **dict(b=2)}[f'a{0 + 1}']", 4),
    ] {
        assert_eq!(number(expression), value, "{expression}");
    }
}

#[test]
fn functions_lists_and_loops_are_followed() {
    assert_eq!(
        number("def f(a, b=2, *c, d, **e):\n  return a + b + len(c) + d + e['z']\nf(1, 2, 3, 4, d=10, z=100)"),
        115
    );
    assert_eq!(number("a = []\ndef grow(b): b += [1]\ngrow(a); grow(a)\nlen(a)"), 2);
    assert_eq!(number("first, *rest = 1, 2, 3\nn = 0\nwhile True:\n  n += rest[-1]\n  if n > 7: break\nn"), 9);
    assert_eq!(number("if 0:\n  a = 1\nelif 1:\n  if 0:\n    a = 2\n  a = 3\nelse:\n  a = 4\na"), 3);
}

#[test]
fn imports_give_other_names() {
    for source in [
        "import torch.nn.functional as fn\nfn.max_pool2d(x, 2)",
        "from torch.nn import MaxPool2d as Pool\nPool(2)",
        "from torch import nn as layers\nlayers.MaxPool2d(2)",
        "from torch.nn.functional import *\nmax_pool2d(x, 2)",
        "import torch as th\nth.nn.modules.pooling.MaxPool2d(2)",
    ] {
        assert_eq!(shape(source, "1x1x4x4"), "1x1x2x2", "{source}");
    }
}

#[test]
fn operands_come_in_the_order_of_the_text() {
    assert_eq!(operands("F.conv2d(bias=b, weight=self.w, input=F.relu(x.to(device)))", ""), "b self.w x");
    assert_eq!(operands("a + torch.cat([b, F.relu(c)])", ""), "a b c");
    assert_eq!(operands("x = torch.randn(1, 2, 5, 5)\nF.conv2d(x, torch.ones(1, 2, 3, 3), b)", ""), "randn b");
}

#[test]
fn a_bare_subscript_is_tensorflows() {
    assert_eq!(run("x[::-2, None]", [counting("5")]), "3x1: 5 3 1");
    assert_eq!(explain("x[1:]", "5").framework.id(), "tensorflow");
}

#[test]
fn nothing_unknown_is_guessed() {
    unsupported("nn.Conv2d(1, 1, k)", "", "define `k`", "k");
    unsupported("nn.Conv2d(1, 1, 3, padding=(k - 1) // 2)", "", "define `k`", "k");
    unsupported("nn.Conv2d(1, 1, 3, stride=args.stride)", "", "define `args.stride`", "args.stride");
    unsupported("nn.Conv2D(1, 1, 3)", "", "did you mean `nn.Conv2d`?", "nn.Conv2D");
    unsupported("conv2d(x, w)", "", "did you mean `F.conv2d`?", "conv2d");
    unsupported("x = self.conv1(x)", "", "define `self.conv1`", "self.conv1");
    unsupported("torch.add(a, b, alpha=2)", "", "only without `alpha`", "alpha=2");
    unsupported("nn.LSTM(3, 3)", "", "not among", "nn.LSTM");
    invalid("nn.Conv2d(1, 1, 3, strides=2)", "", "did you mean `stride`?", "strides=2");
    invalid("nn.Conv2d(1, 1)", "", "needs the argument `kernel_size`", "nn.Conv2d");
    invalid("nn.MaxPool2d(2, kernel_size=2)", "", "twice", "kernel_size=2");
    refused("a = 1\nif a:\n    b = 1\n  c = 2", "", ErrorKind::Syntax, "indented like", "c");
    refused("nn.Conv2d(1, 1 3)", "", ErrorKind::Syntax, "expected `,` or `)`", "3");
    refused("nn.Conv2d(1, 1, 3", "", ErrorKind::Syntax, "the text ends", "3");
}

#[test]
fn control_flow_that_depends_on_data_is_refused() {
    unsupported("if x.sum() > 0:\n  x = F.relu(x)", "3", "depends on data", "x.sum() > 0");
    unsupported("import os\nif os.getenv('A'):\n  F.relu(x)", "3", "depends on data", "os.getenv");
    unsupported("import os\nk = 3\nif os.getenv('A'):\n  k = 5\nnn.MaxPool1d(k)", "", "only when the script runs", "k");
    let training = "net = nn.ReLU()\nfor batch in torch.utils.data.DataLoader(data):\n  net(batch)";
    unsupported(training, "3", "training loop", "torch.utils");
}

#[test]
fn printing_a_result_does_not_change_it() {
    assert_eq!(layers("y = F.relu(x)\nprint(y[0], y.mean().item(), f'{y.shape} {y * 2}')", "2x3"), "relu");
    assert_eq!(layers("print(F.relu(x).shape)", "2x3"), "relu");
}

#[test]
fn a_call_records_where_its_arguments_are() {
    let source = "k = 3\nconv = nn.Conv2d(1, 2, k, stride=(1, 2))\ny = conv(x)";
    let call = program(source, "1x1x5x5").layers.remove(0).call;
    assert_eq!((call.callee.text(source), call.span.text(source)), ("nn.Conv2d", "nn.Conv2d(1, 2, k, stride=(1, 2))"));
    let argument = |at: usize| {
        let argument = &call.arguments[at];
        (argument.parameter, argument.keyword.map(|it| it.text(source)), argument.value.text(source))
    };
    assert_eq!([argument(2), argument(3)], [("kernel_size", None, "k"), ("stride", Some("stride"), "(1, 2)")]);
}
