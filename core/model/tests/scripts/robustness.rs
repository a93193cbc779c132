use stridelab_model::read;

use crate::models::STAGES;
use crate::*;

#[test]
fn nesting_is_bounded() {
    let chains = ["(", "[", "f(", "-", "not ", "2 ** ", "lambda: ", "1 if 1 else ", "{1: ", "x[", "builder.relu("];
    let blocks: String = (0..100).map(|depth| format!("{}if 1:\n", " ".repeat(depth))).collect();
    for source in chains.map(|opening| opening.repeat(5000)).into_iter().chain([blocks]) {
        assert_eq!(read(&source, &[]).unwrap_err().kind(), ErrorKind::Limit, "{source:.20}");
    }
}

#[test]
fn recursion_and_cycles_are_bounded() {
    for source in [
        "def f(): return [[[f()]]]\nf()",
        "a = []\na.append(a)\nF.pad(x, a)",
        "m = nn.Sequential()\nm.append(m)\nm(x)",
        "class A(nn.Module):\n  def forward(self, x): return F.relu(self(x))",
        "class A:\n  @property\n  def a(self): return self.a\nA().a",
    ] {
        assert_eq!(read(source, &[]).unwrap_err().kind(), ErrorKind::Limit, "{source}");
    }
}

#[test]
fn work_is_bounded() {
    for source in [
        "while True: a = [1] * 9999",
        "range(10 ** 15)",
        "a = 'x'\nwhile True: a += a",
        "a = [1]\nfor _ in range(60): a = [a, a]\nF.pad(x, a)",
        "torch.arange(1e12)",
        "2 ** 64",
    ] {
        assert_eq!(read(source, &[]).unwrap_err().kind(), ErrorKind::Limit, "{source}");
    }
}

#[test]
fn long_flat_texts_are_read() {
    assert_eq!(shape(&format!("x{}", ".relu()".repeat(2000)), "3"), "3");
    assert_eq!(shape(&format!("F.pad(x, (0, 0{}))", " + 1".repeat(20_000)), "3"), "20003");
}

#[test]
fn no_cut_of_a_text_panics_or_points_outside_it() {
    for at in (0..STAGES.len()).step_by(3) {
        for source in
            [STAGES[..at].to_string(), STAGES[at..].to_string(), [&STAGES[..at], "é", &STAGES[at + 1..]].concat()]
        {
            let span = read(&source, &shapes("1x4x8x8")).err().and_then(|error| error.span()).unwrap_or_default();
            assert!(source.get(span.start..span.end).is_some(), "{source}");
        }
    }
}
