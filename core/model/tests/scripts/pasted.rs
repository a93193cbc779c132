use crate::models::STAGES;
use crate::*;

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

/// A text as editors, terminals and web pages change it.
fn changed(text: &str) -> Vec<String> {
    let prompt =
        |line: &str| format!("{}{line}", if line.starts_with(' ') || line.is_empty() { "... " } else { ">>> " });
    let mut opening = false;
    let mut curl = |letter| {
        opening ^= letter == '\'';
        if letter == '\'' { ['’', '‘'][usize::from(opening)] } else { letter }
    };
    vec![
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace(' ', "\u{a0}"),
        text.replace("    ", "\t"),
        text.replace('(', "(\u{200b}").replace('-', "−"),
        text.chars().map(&mut curl).collect(),
        format!("\u{feff}{text}"),
        format!("Try this:\n\n```python\n{text}\n```\nIt should work."),
        format!("%matplotlib inline\n!pip install torch\n{text}"),
        format!("In [3]:\n{text}\nOut[3]:\n<the result>"),
        each_line(text, |line| format!("        {line}  ")),
        each_line(text, |line| format!("{line}\n")),
        each_line(text, |line| format!("> {line}")),
        each_line(text, prompt) + "tensor([[1., 2.],\n        [3., 4.]])",
        text.lines().enumerate().map(|(at, line)| format!("{:>3}  {line}\n", at + 9)).collect(),
        text.replace("x", "\u{1b}[1;32mx\u{1b}[0m"),
        text.replace('>', "&gt;").replace('\'', "&#39;"),
    ]
}

#[test]
fn a_changed_text_gives_the_clean_texts_answer() {
    let keras = "x = Conv2D(2, 3, padding='same')(x)\nx = Reshape((-1, 2))(x)";
    for (text, given) in [(STAGES, "1x4x8x8"), (keras, "1x5x5x1")] {
        for source in changed(text) {
            assert_eq!(stridelab_model::explain(&source, &shapes(given)), Ok(explain(text, given)), "{source}");
        }
    }
}

#[test]
fn errors_point_into_the_text_as_it_was_pasted() {
    for source in changed("x = F.relu(x)\ny = F.pad(x, (-1, 0), mode='constant', valeu=3)") {
        invalid(&source, "4", "did you mean `value`?", "valeu=3");
    }
}
