//! The JavaScript statements that WebNN graphs are built with: declarations, functions, `if` and loops.

use stridelab_base::{Result, error};

use super::{Action, Definition, Expression, Node, Parameter, Parser, Statement};
use crate::syntax::Kind;

impl Parser<'_> {
    pub(super) fn script(&mut self) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        while self.scanner.peek().is_some() {
            statements.push(self.script_statement()?);
        }
        Ok(statements)
    }

    /// Statements in braces, or one without.
    fn body(&mut self) -> Result<Vec<Statement>> {
        self.scanner.enter()?;
        let mut statements = Vec::new();
        if self.scanner.eat("{") {
            while !self.scanner.eat("}") {
                statements.push(self.script_statement()?);
            }
        } else {
            statements.push(self.script_statement()?);
        }
        self.scanner.leave();
        Ok(statements)
    }

    fn condition(&mut self) -> Result<Expression> {
        self.scanner.expect("(")?;
        let condition = self.expression()?;
        self.scanner.expect(")").map(|()| condition)
    }

    fn declares(&mut self) -> bool {
        ["const", "let", "var"].iter().any(|keyword| self.scanner.eat(keyword))
    }

    fn script_statement(&mut self) -> Result<Statement> {
        let mark = self.scanner.mark();
        while self.scanner.eat("export") || self.scanner.eat("default") || self.scanner.eat("async") {}
        let before = self.scanner;
        let action = match self.scanner.word().unwrap_or_default() {
            "function" => {
                let (name, span) = (self.name()?, self.scanner.since(mark));
                let (parameters, body) = (self.parameters()?, self.body()?);
                Action::Function(Definition { name, span, parameters, decorators: Vec::new(), body })
            }
            "if" => {
                let branch = (self.condition()?, self.body()?);
                Action::If(vec![branch], if self.scanner.eat("else") { self.body()? } else { Vec::new() })
            }
            "while" => Action::While(self.condition()?, self.body()?, Vec::new()),
            "for" => self.script_loop()?,
            "return" => Action::Return(self.optional()?),
            "break" => Action::Break,
            "continue" => Action::Continue,
            keyword @ ("class" | "import" | "try" | "switch" | "do" | "throw") => {
                let refusal =
                    error!(Unsupported, "`{keyword}` is not read in JavaScript; paste the calls on `builder`");
                return Err(refusal.at(self.scanner.since(mark)));
            }
            _ => {
                self.scanner = before;
                return self.script_simple().inspect(|_| while self.scanner.eat(";") {});
            }
        };
        let span = self.scanner.since(mark);
        while self.scanner.eat(";") {}
        Ok(Statement { action, span })
    }

    /// Declarations, assignments, steps and expressions, with commas between.
    fn script_simple(&mut self) -> Result<Statement> {
        let declares = self.declares();
        let mut statements = Vec::new();
        loop {
            let mark = self.scanner.mark();
            let step = |parser: &mut Self| {
                [("++", "+"), ("--", "-")].into_iter().find(|(written, _)| parser.scanner.eat(written))
            };
            let before = step(self);
            let action = match (self.assignment()?, before.or_else(|| step(self))) {
                (Action::Assign(_, target), Some((_, operator))) => {
                    Action::Update(target, operator, self.finish(mark, Node::Literal(Kind::Int(1))))
                }
                (Action::Assign(targets, value), _) if declares => match (&targets[..], &value.node) {
                    ([], Node::Name(name)) => Action::Declare(name.clone(), Some(self.nothing())),
                    ([Expression { node: Node::Name(name), .. }], _) => Action::Declare(name.clone(), Some(value)),
                    _ => Action::Assign(targets, value),
                },
                (action, _) => action,
            };
            let span = self.scanner.since(mark);
            statements.push(Statement { action, span });
            if !self.scanner.eat(",") || self.at_end() {
                return Ok(Statement { action: Action::Block(statements), span });
            }
        }
    }

    fn script_loop(&mut self) -> Result<Action> {
        self.scanner.expect("(")?;
        let before = self.scanner;
        self.declares();
        let target = self.targets()?;
        if self.scanner.eat("of") {
            let items = self.expression()?;
            self.scanner.expect(")")?;
            return Ok(Action::For(target, items, self.body()?));
        }
        if !matches!(target.node, Node::Name(_)) {
            return Err(self.scanner.expected("`of`"));
        }
        self.scanner = before;
        let start = self.script_simple()?;
        self.scanner.expect(";")?;
        let condition = self.expression()?;
        self.scanner.expect(";")?;
        let step = self.script_simple()?;
        self.scanner.expect(")")?;
        let turns = Statement { span: condition.span, action: Action::While(condition, self.body()?, vec![step]) };
        Ok(Action::Block(vec![start, turns]))
    }

    /// Reads an arrow function, if one comes next.
    pub(super) fn arrow(&mut self) -> Result<Option<Definition>> {
        let (mark, mut ahead) = (self.scanner.mark(), self.scanner);
        ahead.eat("async");
        let start = ahead;
        let listed = ahead.eat("(");
        // Only names and plain defaults are looked past, so that this takes no longer than they do.
        while ahead.word_with(if listed { ",.='-" } else { "" }).is_some() && listed {}
        if (listed && !ahead.eat(")")) || !ahead.eat("=>") {
            return Ok(None);
        }
        self.scanner = start;
        self.scanner.enter()?;
        let parameters =
            if listed { self.parameters()? } else { vec![Parameter { name: self.name()?, stars: 0, default: None }] };
        self.scanner.expect("=>")?;
        let span = self.scanner.since(mark);
        let body = if self.scanner.sees("{") { self.body()? } else { self.returned()? };
        self.scanner.leave();
        Ok(Some(Definition { name: "lambda".into(), span, parameters, decorators: Vec::new(), body }))
    }
}
