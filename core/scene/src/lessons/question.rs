//! A question with blanks, and the fresh numbers that fill them.

use stridelab_base::Result;

use super::Example;
use crate::address::Address;

/// A prime above any question's count of variants. Stepping by it visits them all before any comes again.
const STEP: usize = 7919;

/// A question whose words and keys have blanks, such as `$n`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Question {
    words: String,
    /// Each blank, with the numbers that it can be.
    blanks: Vec<(String, Vec<String>)>,
    /// The `answer`'s measure, its `working`, and the keys of the diagram that shows it.
    keys: Address,
}

/// A question with its blanks filled.
#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    /// What is asked.
    pub words: String,
    /// The diagram that shows the answer.
    pub example: Example,
    /// The answer, as measured from that diagram's layer.
    pub answer: i64,
    /// The arithmetic that leads to it.
    pub working: String,
}

impl Question {
    /// A key of one letter is a blank.
    pub(super) fn new(words: &str, pairs: &Address) -> Self {
        let mut question = Self { words: words.into(), ..Self::default() };
        for (key, value) in pairs.pairs() {
            if key.len() == 1 {
                question.blanks.push((format!("${key}"), value.split(' ').map(String::from).collect()));
            } else {
                question.keys.set(key, value);
            }
        }
        question
    }

    /// How many ways there are to fill the blanks.
    pub fn variants(&self) -> usize {
        self.blanks.iter().fold(1, |count, (_, numbers)| count.saturating_mul(numbers.len()))
    }

    /// The question for a turn. Turns that follow one another have different numbers, until all have been used.
    pub fn attempt(&self, turn: usize) -> Result<Attempt> {
        let fill = |text: &str| {
            let (mut text, mut rest) = (text.to_owned(), (turn % self.variants()).wrapping_mul(STEP));
            for (blank, numbers) in &self.blanks {
                (text, rest) = (text.replace(blank, &numbers[rest % numbers.len()]), rest / numbers.len());
            }
            text
        };
        let mut example = Example { title: "The answer".into(), keys: Address::default() };
        for (key, value) in self.keys.pairs().filter(|(key, _)| !["answer", "working"].contains(key)) {
            example.keys.set(key, &fill(value));
        }
        let [answer, working] = ["answer", "working"].map(|key| self.keys.get(key).unwrap_or_default());
        Ok(Attempt { words: fill(&self.words), answer: example.measure(answer)?, working: fill(working), example })
    }
}

impl Attempt {
    /// Whether `typed` is right, and what to say of it. `None` if it is not a whole number.
    pub fn judge(&self, typed: &str) -> Option<(bool, String)> {
        let (typed, Self { answer, working, .. }) = (typed.trim().parse::<i64>().ok()?, self);
        let verdict = if typed == *answer { "Right.".into() } else { format!("Not {typed}.") };
        Some((typed == *answer, format!("{verdict} It is {working} = {answer}.")))
    }
}
