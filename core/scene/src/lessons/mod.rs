//! The course, read from its text in `static/lessons/course.txt`. `docs/playground.md` states the format.
//!
//! Every number in a lesson names the [measure](Example::measure) that it is, so that a test can check it, and every
//! answer is measured from the question's own layer.

mod measure;
mod question;

pub use question::{Attempt, Question};

use stridelab_base::{Result, bail, error};

use crate::address::Address;

/// A piece of a paragraph.
#[derive(Clone, Debug, PartialEq)]
pub enum Phrase {
    /// Plain words.
    Words(String),
    /// `` `padding=1` ``
    Code(String),
    /// `**stride**`: a term, where it is named.
    Term(String),
    /// `[words](#example=1)`: words, and the keys of the address that they change.
    Link(String, Address),
    /// `{5 b.output}`: a number, the example that it is about, from 0 for `a`, and its measure.
    Claim(String, usize, String),
}

/// One state of a lesson's diagram.
#[derive(Clone, Debug, PartialEq)]
pub struct Example {
    /// Its name on the switch.
    pub title: String,
    /// The keys of a share link: a `source` and its `shapes`, or a `tensor` and its `slice`, and any options.
    pub keys: Address,
}

/// A part of a lesson.
#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    /// Prose.
    Paragraph(Vec<Phrase>),
    /// The output's extent, in letters.
    Formula(String),
    /// Where the diagram of the examples goes.
    Diagram,
}

/// One lesson.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lesson {
    /// Its value for the address's `lesson` key.
    pub id: String,
    /// Its heading.
    pub title: String,
    /// What it says.
    pub blocks: Vec<Block>,
    /// What its diagram can show. There is at least one.
    pub examples: Vec<Example>,
    /// What it ends with.
    pub question: Question,
}

fn paragraph(mut text: &str) -> Result<Vec<Phrase>> {
    let mut phrases = Vec::new();
    while let Some(at) = text.find(['`', '*', '[', '{']) {
        phrases.push(Phrase::Words(text[..at].into()));
        let marks = [("`", "`"), ("**", "**"), ("[", ")"), ("{", "}")];
        let marked =
            marks.into_iter().find_map(|(open, close)| Some((open, text[at..].strip_prefix(open)?.split_once(close)?)));
        let (open, (inside, rest)) = marked.ok_or_else(|| error!(Syntax, "a mark is not closed: {}", &text[at..]))?;
        phrases.push(match (open, inside.split_once("](#"), inside.rsplit_once(' ')) {
            ("`", ..) => Phrase::Code(inside.into()),
            ("**", ..) => Phrase::Term(inside.into()),
            ("[", Some((words, target)), _) => Phrase::Link(words.into(), Address::parse(target)?),
            ("{", _, Some((number, measure))) => match measure.as_bytes() {
                [example @ b'a'..=b'z', b'.', ..] => {
                    Phrase::Claim(number.into(), usize::from(example - b'a'), measure[2..].into())
                }
                _ => Phrase::Claim(number.into(), 0, measure.into()),
            },
            _ => bail!(Syntax, "\"{inside}\" is neither a link within the page nor a number with its measure"),
        });
        text = rest;
    }
    phrases.push(Phrase::Words(text.into()));
    Ok(phrases)
}

fn pair(line: &str) -> Result<(&str, &str)> {
    line.split_once(": ").ok_or_else(|| error!(Syntax, "\"{line}\" is not a key and a value"))
}

/// Reads the course: at least one lesson, each with a diagram and a question.
pub fn read(text: &str) -> Result<Vec<Lesson>> {
    let (mut lessons, mut lines) = (Vec::<Lesson>::new(), text.lines());
    while let Some(line) = lines.find(|line| !line.is_empty()) {
        let mut keys = Address::default();
        for line in lines.by_ref().take_while(|line| !line.is_empty()) {
            let (key, value) = pair(line)?;
            keys.set(key, value);
        }
        match (line.split_once(' ').unwrap_or_default(), lessons.last_mut()) {
            (("#", heading), _) => {
                let (id, title) = pair(heading)?;
                lessons.push(Lesson { id: id.into(), title: title.into(), ..Lesson::default() });
            }
            (_, None) => bail!(Syntax, "the course does not start with a lesson"),
            (("@", title), Some(lesson)) => {
                lesson.blocks.extend(lesson.examples.is_empty().then_some(Block::Diagram));
                lesson.examples.push(Example { title: title.into(), keys });
            }
            (("?", words), Some(lesson)) => lesson.question = Question::new(words, &keys),
            (("=", formula), Some(lesson)) => lesson.blocks.push(Block::Formula(formula.into())),
            (_, Some(lesson)) => lesson.blocks.push(Block::Paragraph(paragraph(line)?)),
        }
    }
    match lessons.iter().find(|lesson| lesson.examples.is_empty() || lesson.question == Question::default()) {
        Some(lesson) => bail!(Syntax, "the lesson \"{}\" needs a diagram and a question", lesson.id),
        None if lessons.is_empty() => bail!(Syntax, "the course has no lessons"),
        None => Ok(lessons),
    }
}
