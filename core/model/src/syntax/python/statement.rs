//! Python's statements and blocks.
//!
//! A block is the run of lines indented at least as far as its first. The top level takes any indentation, since a
//! selection often loses that of its first line.

use stridelab_base::{Result, error};

use super::{Action, Definition, Expression, Name, Node, Parser, Statement};

impl Parser<'_> {
    pub(super) fn module(&mut self) -> Result<Vec<Statement>> {
        self.scanner.lines = true;
        self.lines(0)
    }

    /// From the start of a line, skips blank ones and gives the indentation of the next, which stays unread.
    fn indentation(&mut self) -> Option<usize> {
        loop {
            let mut ahead = self.scanner;
            if ahead.peek()? != b'\n' {
                let blanks = self.scanner.raw().bytes().take_while(|byte| b" \t".contains(byte));
                return Some(blanks.fold(0, |width, byte| if byte == b'\t' { width / 8 * 8 + 8 } else { width + 1 }));
            }
            ahead.advance(1);
            self.scanner = ahead;
        }
    }

    fn lines(&mut self, least: usize) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        while let Some(indentation) = self.indentation().filter(|&indentation| indentation >= least) {
            if least == 0 && self.closes_list(&statements) {
                break;
            }
            match self.compound(indentation)? {
                Some(statement) => {
                    let is_first = least == 0 && statements.is_empty();
                    statements.push(statement);
                    if self.indentation().is_some_and(|next| next > indentation && !is_first) {
                        return Err(self.scanner.expected("a line that is indented like an enclosing block"));
                    }
                }
                None => self.line(&mut statements)?,
            }
        }
        Ok(statements)
    }

    /// Reads the brackets that end the text, where it is the last lines of a list whose opening is left out.
    fn closes_list(&mut self, statements: &[Statement]) -> bool {
        let is_item = |it: &Statement| matches!(&it.action, Action::Assign(targets, Expression { node: Node::Tuple(_), .. }) if targets.is_empty());
        let mut ahead = self.scanner;
        let closes = matches!(ahead.peek(), Some(b')' | b']')) && statements.len() > 1 && is_item(&statements[0]);
        while closes && [")", "]", ",", "\n"].iter().any(|token| ahead.eat(token)) {}
        if closes && ahead.peek().is_none() {
            self.scanner = ahead;
        }
        self.scanner.raw().is_empty()
    }

    /// Reads the `:` of a header that is indented by `outer`, and its block.
    fn block(&mut self, outer: usize) -> Result<Vec<Statement>> {
        self.scanner.expect(":")?;
        let (mut statements, mut header) = (Vec::new(), self.scanner);
        self.scanner.enter()?;
        if !self.scanner.eat("\n") {
            self.line(&mut statements)?;
        } else if let Some(inner) = self.indentation().filter(|&inner| inner > outer) {
            statements = self.lines(inner)?;
        } else {
            return Err(header.expected("an indented block"));
        }
        self.scanner.leave();
        Ok(statements)
    }

    /// Reads `keyword` if it starts the next line and goes on with a statement indented by `outer`.
    fn continues(&mut self, outer: usize, keyword: &str) -> bool {
        let goes_on =
            self.indentation().is_some_and(|indentation| indentation >= outer) && { self.scanner }.sees(keyword);
        goes_on && self.scanner.eat(keyword)
    }

    fn compound(&mut self, outer: usize) -> Result<Option<Statement>> {
        let mut decorators = Vec::new();
        while self.scanner.eat("@") {
            decorators.push(self.expression()?);
            self.scanner.expect("\n")?;
            self.indentation();
        }
        let (mark, mut ahead) = (self.scanner.mark(), self.scanner);
        let keyword = ahead.word().unwrap_or_default();
        if !matches!(keyword, "def" | "class") && !decorators.is_empty() {
            return Err(self.scanner.expected("`def` or `class`"));
        }
        if !matches!(keyword, "def" | "class" | "if" | "for" | "while" | "with" | "try") {
            return Ok(None);
        }
        self.scanner = ahead;
        let mut span = self.scanner.since(mark);
        let action = match keyword {
            "def" => {
                let name = self.name()?;
                span = self.scanner.since(mark);
                let parameters = self.parameters()?;
                if self.scanner.eat("->") {
                    self.expression()?;
                }
                Action::Function(Definition { name, span, parameters, decorators, body: self.block(outer)? })
            }
            "class" => {
                let name = self.name()?;
                span = self.scanner.since(mark);
                let bases = if self.scanner.sees("(") { self.arguments()? } else { Vec::new() };
                Action::Class(name, bases, self.block(outer)?)
            }
            "if" => {
                let mut branches = vec![(self.expression()?, self.block(outer)?)];
                while self.continues(outer, "elif") {
                    branches.push((self.expression()?, self.block(outer)?));
                }
                Action::If(branches, if self.continues(outer, "else") { self.block(outer)? } else { Vec::new() })
            }
            "for" => {
                let target = self.targets()?;
                self.scanner.expect("in")?;
                Action::For(target, self.expressions()?, self.block(outer)?)
            }
            "while" => Action::While(self.expression()?, self.block(outer)?, Vec::new()),
            "with" => {
                let mut statements = Vec::new();
                while statements.is_empty() || self.scanner.eat(",") {
                    let value = self.expression()?;
                    let targets = if self.scanner.eat("as") { vec![self.expression()?] } else { Vec::new() };
                    statements.push(Statement { span: value.span, action: Action::Assign(targets, value) });
                }
                statements.append(&mut self.block(outer)?);
                Action::Block(statements)
            }
            _ => {
                // A refusal under `try` is reported, so no handler ever runs.
                let mut statements = self.block(outer)?;
                while self.continues(outer, "except") {
                    while !self.scanner.sees(":") {
                        self.scanner.eat("as");
                        self.expression()?;
                    }
                    self.block(outer)?;
                }
                for keyword in ["else", "finally"] {
                    if self.continues(outer, keyword) {
                        statements.append(&mut self.block(outer)?);
                    }
                }
                Action::Block(statements)
            }
        };
        Ok(Some(Statement { action, span }))
    }

    pub(super) fn parameters(&mut self) -> Result<Vec<super::Parameter>> {
        self.scanner.expect("(")?;
        let mut parameters = Vec::new();
        self.bracketed(")", &mut |parser| {
            if !parser.scanner.eat("/") {
                parameters.push(parser.parameter(true)?);
            }
            Ok(())
        })?;
        Ok(parameters)
    }

    /// Simple statements with `;` between, up to the line's end.
    fn line(&mut self, statements: &mut Vec<Statement>) -> Result<()> {
        loop {
            let mark = self.scanner.mark();
            let action = self.simple()?;
            statements.push(Statement { action, span: self.scanner.since(mark) });
            let more = self.scanner.eat(";");
            if self.scanner.eat("\n") || self.scanner.peek().is_none() || self.closes_list(statements) {
                return Ok(());
            } else if !more {
                return Err(self.scanner.expected("the end of the line"));
            }
        }
    }

    fn simple(&mut self) -> Result<Action> {
        let (mark, before) = (self.scanner.mark(), self.scanner);
        Ok(match self.scanner.word().unwrap_or_default() {
            "pass" => Action::Block(Vec::new()),
            "break" => Action::Break,
            "continue" => Action::Continue,
            "return" => Action::Return(self.optional()?),
            "del" => {
                let deleted = self.expressions()?;
                let names = if let Node::Tuple(items) = &deleted.node { items } else { std::slice::from_ref(&deleted) };
                if names.iter().any(|item| !matches!(item.node, Node::Name(_))) {
                    return Err(error!(Unsupported, "`del` is read only for plain variables").at(deleted.span));
                }
                Action::Block(Vec::new())
            }
            "raise" => {
                self.optional()?;
                if self.scanner.eat("from") {
                    self.expression()?;
                }
                Action::Raise
            }
            "assert" => {
                let condition = self.expression()?;
                if self.scanner.eat(",") {
                    self.expression()?;
                }
                Action::Assert(condition)
            }
            "import" => self.imports(None)?,
            "from" => {
                let module = self.dotted()?;
                self.scanner.expect("import")?;
                self.imports(Some(&module))?
            }
            keyword @ ("global" | "nonlocal" | "async" | "yield") => {
                return Err(error!(Unsupported, "`{keyword}` is not read").at(self.scanner.since(mark)));
            }
            _ => {
                self.scanner = before;
                if self.sees_label() { self.printed_line(mark)? } else { self.assignment()? }
            }
        })
    }

    /// A line out of a printed model reads as a line out of a list of layers.
    fn printed_line(&mut self, mark: usize) -> Result<Action> {
        let (argument, target) = (self.argument()?, Vec::new());
        match argument.passing {
            super::Passing::Printed(label, 1) if label.bytes().all(|byte| byte.is_ascii_digit()) => {
                Ok(Action::Assign(target, self.finish(mark, Node::Tuple(vec![argument.value]))))
            }
            super::Passing::Printed(_, 1) => Ok(Action::Assign(target, argument.value)),
            _ => Err(error!(Unsupported, "a printed list does not say how its layers connect; paste the class")
                .at(argument.span)),
        }
    }

    pub(super) fn optional(&mut self) -> Result<Expression> {
        if self.at_end() { Ok(self.nothing()) } else { self.expressions() }
    }

    pub(super) fn assignment(&mut self) -> Result<Action> {
        let next = |parser: &mut Self| if parser.javascript { parser.expression() } else { parser.expressions() };
        let mut value = next(self)?;
        if let Some(operator) = self.update_operator() {
            return Ok(Action::Update(value, operator, next(self)?));
        }
        if self.scanner.eat(":") {
            self.expression()?;
            if let Node::Name(name) = value.node {
                return Ok(Action::Declare(name, if self.scanner.eat("=") { Some(next(self)?) } else { None }));
            }
        }
        let mut targets = Vec::new();
        while self.scanner.eat("=") {
            targets.push(std::mem::replace(&mut value, next(self)?));
        }
        Ok(Action::Assign(targets, value))
    }

    fn dotted(&mut self) -> Result<String> {
        let path = self.scanner.word_with(".").filter(|path| path.len() <= stridelab_base::limits::NAME_BYTES);
        path.map(String::from).ok_or_else(|| self.scanner.expected("a module's name"))
    }

    fn imports(&mut self, from: Option<&str>) -> Result<Action> {
        let mut names: Vec<(Name, String)> = Vec::new();
        let mut item = |parser: &mut Self| {
            let path = if parser.scanner.eat("*") { "*".into() } else { parser.dotted()? };
            let alias = if parser.scanner.eat("as") { Some(parser.name()?) } else { None };
            // `import a.b` binds `a`.
            let first = path.split('.').next().unwrap_or_default();
            let bound = from
                .map_or_else(|| if alias.is_some() { &path } else { first }.into(), |from| format!("{from}.{path}"));
            names.push((alias.unwrap_or_else(|| first.into()), bound));
            Ok(())
        };
        if self.scanner.eat("(") {
            self.bracketed(")", &mut item)?;
        } else {
            item(self)?;
            while self.scanner.eat(",") {
                item(self)?;
            }
        }
        Ok(Action::Import(names))
    }
}
