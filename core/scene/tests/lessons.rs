//! Every number, formula and answer in the course, against the engine.

use stridelab_model::read;
use stridelab_scene::address::parse_shapes;
use stridelab_scene::lessons::{self, Block, Example, Lesson, Phrase};
use stridelab_scene::{Options, Scene};

fn course() -> Vec<Lesson> {
    lessons::read(include_str!("../../../static/lessons/course.txt")).unwrap()
}

fn phrases(lesson: &Lesson) -> impl Iterator<Item = &Phrase> {
    lesson.blocks.iter().flat_map(|block| if let Block::Paragraph(phrases) = block { &phrases[..] } else { &[] })
}

/// Works out arithmetic as a reader would, from the text alone.
struct Arithmetic<'a>(&'a str, &'a dyn Fn(char) -> i64);

impl Arithmetic<'_> {
    fn of(text: &str, letter: &dyn Fn(char) -> i64) -> f64 {
        let mut arithmetic = Arithmetic(text, letter);
        let value = arithmetic.sum();
        assert_eq!(arithmetic.0, "", "{text}");
        value
    }

    fn take(&mut self, wanted: &str) -> Option<char> {
        let next = self.0.trim_start().chars().next().filter(|&next| wanted.contains(next))?;
        self.0 = &self.0.trim_start()[next.len_utf8()..];
        Some(next)
    }

    fn sum(&mut self) -> f64 {
        let mut value = self.product();
        while let Some(sign) = self.take("+−") {
            value += if sign == '+' { self.product() } else { -self.product() };
        }
        value
    }

    fn product(&mut self) -> f64 {
        let mut value = self.atom();
        while let Some(sign) = self.take("×/") {
            value = if sign == '×' { value * self.atom() } else { value / self.atom() };
        }
        value
    }

    fn atom(&mut self) -> f64 {
        if self.take("(⌊⌈").is_some() {
            return match (self.sum(), self.take(")⌋⌉").expect("a closing bracket")) {
                (value, '⌋') => value.floor(),
                (value, '⌉') => value.ceil(),
                (value, _) => value,
            };
        }
        if let Some(letter) = self.take("nksdpq") {
            return self.1(letter) as f64;
        }
        std::iter::from_fn(|| self.take("0123456789")).collect::<String>().parse().expect("a number")
    }
}

fn assert_draws(example: &Example) {
    if example.is_memory() {
        example.measure("offset").unwrap();
        return;
    }
    let (mut options, key) = (Options::default(), |key| example.keys.get(key).unwrap());
    for (key, value) in example.keys.pairs().filter(|(key, _)| !["source", "shapes", "step", "tab"].contains(key)) {
        options.set(key, value).unwrap();
    }
    Scene::new(&read(key("source"), &parse_shapes(key("shapes")).unwrap()).unwrap(), &options).unwrap();
}

#[test]
fn every_number_in_the_prose_is_measured_and_right() {
    for lesson in course() {
        let has_digit = |text: &str| text.contains(|it: char| it.is_ascii_digit());
        for phrase in phrases(&lesson) {
            match phrase {
                Phrase::Claim(number, example, measure) => {
                    let measured = lesson.examples[*example].measure(measure).unwrap();
                    assert_eq!(*number, measured.to_string(), "{}: {measure} of example {example}", lesson.id);
                }
                Phrase::Code(code) => {
                    let quoted = lesson.examples.iter().any(|it| it.keys.get("source").unwrap().contains(code));
                    assert!(quoted, "{}: no example has {code}", lesson.id);
                }
                Phrase::Words(words) | Phrase::Term(words) | Phrase::Link(words, _) => {
                    assert!(!has_digit(words), "{}: a number has no measure in \"{words}\"", lesson.id);
                }
            }
        }
    }
}

#[test]
fn every_formula_gives_the_output_of_each_example() {
    for lesson in course() {
        for block in &lesson.blocks {
            let Block::Formula(formula) = block else { continue };
            for example in &lesson.examples {
                let names = ["input", "taps", "stride", "dilation", "before", "output-padding"];
                let letter = |letter| example.measure(names["nksdpq".find(letter).unwrap()]).unwrap();
                let output = example.measure("output").unwrap();
                assert_eq!(Arithmetic::of(formula, &letter), output as f64, "{}: {}", lesson.id, example.title);
            }
        }
    }
}

#[test]
fn every_variant_of_every_question_is_fresh_and_its_working_gives_its_answer() {
    for Lesson { id, question, .. } in course() {
        let attempts: Vec<_> = (0..question.variants()).map(|turn| question.attempt(turn).unwrap()).collect();
        for (turn, attempt) in attempts.iter().enumerate() {
            let worked = Arithmetic::of(&attempt.working, &|letter| panic!("{letter} is not filled in"));
            assert_eq!(worked, attempt.answer as f64, "{id}: {}", attempt.words);
            assert!(
                !attempt.words.contains('$') && attempts[..turn].iter().all(|it| it.words != attempt.words),
                "{id}"
            );
            assert_draws(&attempt.example);
        }
        assert!(attempts.iter().any(|attempt| attempt.answer != attempts[0].answer), "{id} has one answer");
    }
}

#[test]
fn every_lesson_has_its_own_address_and_examples_that_draw() {
    let course = course();
    for (index, lesson) in course.iter().enumerate() {
        assert!(course[..index].iter().all(|other| other.id != lesson.id));
        lesson.examples.iter().for_each(assert_draws);
        for phrase in phrases(lesson) {
            let Phrase::Link(words, keys) = phrase else { continue };
            let example = keys.get("example").map_or(0, |index| index.parse().unwrap());
            assert!(example < lesson.examples.len(), "{}: {words}", lesson.id);
        }
    }
}

#[test]
fn an_answer_is_judged_only_if_it_is_a_whole_number() {
    let attempt = course()[0].question.attempt(0).unwrap();
    assert_eq!(attempt.judge(" 5 "), Some((true, "Right. It is 6 − 2 + 1 = 5.".into())));
    assert_eq!(attempt.judge("4"), Some((false, "Not 4. It is 6 − 2 + 1 = 5.".into())));
    assert_eq!([attempt.judge(""), attempt.judge("4.5"), attempt.judge("five")], [None, None, None]);
}

#[test]
fn a_broken_course_is_refused() {
    for text in ["", "<!doctype html>", "# a: A", "# a: A\n\nAn open {mark", "# a: A\n\n[Away](https://example.org)"] {
        assert!(lessons::read(text).is_err(), "{text}");
    }
}
