//! Visits every part of a syntax tree that can run a command or open a file.

use brush_parser::ast::{
    self, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound, ExtendedTestExpr as Test,
};

use super::{
    Command, Line, MAX_LEVELS, ParseError, Step, Word,
    parse::Parser,
    word::{Nested, Quoting},
};

pub(super) type Outcome<T = ()> = Result<T, ParseError>;

pub(super) struct Walker {
    pub line: Line,
    pub parser: Parser,
    pub has_moved: bool,
    pub has_download: bool,
    /// The first step in a loop or function, which can run after a `cd` that is written later.
    first_repeatable: Option<usize>,
    /// The script being visited.
    source: Vec<char>,
    level: usize,
}

impl Walker {
    pub fn read(text: &str) -> Outcome<Line> {
        let mut walker = Walker {
            line: Line::default(),
            parser: Parser::new(),
            has_moved: false,
            has_download: false,
            first_repeatable: None,
            source: Vec::new(),
            level: 0,
        };
        walker.script(text)?;
        if let Some(first) = walker.first_repeatable {
            for step in &mut walker.line.steps[first..] {
                if let Step::Redirect { may_have_moved, .. } = step {
                    *may_have_moved = walker.has_moved;
                }
            }
        }
        Ok(walker.line)
    }

    pub fn script(&mut self, text: &str) -> Outcome {
        let outer = std::mem::replace(&mut self.source, text.chars().collect());
        let outcome = self.parser.program(text).and_then(|program| {
            self.line.may_skip_cd |= program.complete_commands.len() > 1;
            program.complete_commands.iter().try_for_each(|list| self.list(list))
        });
        self.source = outer;
        self.doubt_syntax(outcome).map(drop)
    }

    pub fn word(&mut self, raw: &str, quoting: Quoting) -> Outcome<Word> {
        let outcome = Word::read(raw, quoting, &mut self.parser);
        let Some((word, nested)) = self.doubt_syntax(outcome)? else {
            return Ok(Word::unknown(raw));
        };
        self.line.is_intricate |= !nested.is_empty();
        for inner in nested {
            self.deeper(|walker| match inner {
                Nested::Script(script) => walker.script(&script),
                Nested::Expansions(text) => walker.expansions(&text),
            })?;
        }
        Ok(word)
    }

    pub fn deeper(&mut self, visit: impl FnOnce(&mut Walker) -> Outcome) -> Outcome {
        if self.level == MAX_LEVELS {
            return Err(ParseError::TooDeep);
        }
        self.level += 1;
        let outcome = visit(self);
        self.level -= 1;
        outcome
    }

    pub fn doubt(&mut self, reason: String) {
        self.line.steps.push(Step::Doubt(reason));
    }

    /// Carries on after bad syntax, so that the rest of the line is still judged.
    fn doubt_syntax<T>(&mut self, outcome: Outcome<T>) -> Outcome<Option<T>> {
        if let Err(error @ ParseError::Syntax) = outcome {
            self.doubt(error.to_string());
            return Ok(None);
        }
        outcome.map(Some)
    }

    /// Visits the inside of `${…}` or of arithmetic, where quotes do not always protect.
    pub fn expansions(&mut self, text: &str) -> Outcome {
        if text.contains("<(") || text.contains(">(") {
            self.doubt("an expansion may hold a process substitution".to_owned());
        }
        self.word(text, Quoting::Document).map(drop)
    }

    fn words<'a>(&mut self, words: impl IntoIterator<Item = &'a ast::Word>) -> Outcome {
        words.into_iter().try_for_each(|word| {
            let word = self.word(&word.value, Quoting::Bare)?;
            self.subscripts(&word.text)
        })
    }

    pub fn list(&mut self, list: &ast::CompoundList) -> Outcome {
        self.line.may_skip_cd |= self.level > 0 || list.0.len() > 1;
        for (operator, pipeline) in list.0.iter().flat_map(|item| item.0.iter()) {
            let first = self.line.steps.len();
            pipeline.seq.iter().try_for_each(|one| self.command(one))?;
            let is_cd = |step: &Step| matches!(step, Step::Run(command) if command.name() == "cd");
            self.line.may_skip_cd |= matches!(operator, ast::PipelineOperator::Or)
                || ((pipeline.bang || pipeline.seq.len() > 1)
                    && self.line.steps[first..].iter().any(is_cd));
        }
        Ok(())
    }

    fn command(&mut self, command: &ast::Command) -> Outcome {
        self.line.is_intricate |= !matches!(
            command,
            ast::Command::Simple(_)
                | ast::Command::Compound(Compound::BraceGroup(_) | Compound::Subshell(_), _)
        );
        let redirects = match command {
            ast::Command::Simple(simple) => return self.simple(simple),
            ast::Command::Compound(compound, redirects) => {
                // Bash opens these files first, before any `cd` in the body.
                self.redirects(redirects)?;
                return self.deeper(|walker| walker.compound(compound));
            }
            ast::Command::Function(ast::FunctionDefinition { body, .. }) => {
                self.mark_repeatable();
                self.deeper(|walker| walker.compound(&body.0))?;
                &body.1
            }
            ast::Command::ExtendedTest(test, redirects) => {
                self.test(&test.expr)?;
                redirects
            }
        };
        self.redirects(redirects)
    }

    fn compound(&mut self, compound: &Compound) -> Outcome {
        match compound {
            Compound::BraceGroup(group) => self.list(&group.list),
            Compound::Subshell(subshell) => self.list(&subshell.list),
            Compound::Coprocess(coprocess) => self.command(&coprocess.body),
            Compound::Arithmetic(arithmetic) => self.arithmetic(arithmetic),
            Compound::ArithmeticForClause(clause) => {
                self.mark_repeatable();
                for part in [&clause.initializer, &clause.condition, &clause.updater] {
                    part.iter().try_for_each(|part| self.expansions(&part.value))?;
                }
                self.list(&clause.body.list)
            }
            Compound::ForClause(clause) => {
                self.mark_repeatable();
                self.assign(&clause.variable_name)?;
                for raw in clause.values.iter().flatten() {
                    let value = self.word(&raw.value, Quoting::Bare)?;
                    self.subscripts(&value.text)?;
                    self.line.values.push(value);
                }
                self.list(&clause.body.list)
            }
            Compound::WhileClause(clause) | Compound::UntilClause(clause) => {
                self.mark_repeatable();
                self.list(&clause.0)?;
                self.list(&clause.1.list)
            }
            Compound::CaseClause(clause) => {
                self.words([&clause.value])?;
                clause.cases.iter().try_for_each(|case| {
                    self.words(&case.patterns)?;
                    case.cmd.iter().try_for_each(|list| self.list(list))
                })
            }
            Compound::IfClause(clause) => {
                let elses = clause.elses.iter().flatten();
                let elses = elses.flat_map(|other| other.condition.iter().chain([&other.body]));
                let mut lists = [&clause.condition, &clause.then].into_iter().chain(elses);
                lists.try_for_each(|list| self.list(list))
            }
        }
    }

    /// The parser also takes `( (x) )` for arithmetic, where bash sees two subshells.
    fn arithmetic(&mut self, arithmetic: &ast::ArithmeticCommand) -> Outcome {
        match self.source.get(arithmetic.loc.start.index..arithmetic.loc.end.index) {
            Some(['(', '(', .., ')', ')']) => self.expansions(&arithmetic.expr.value),
            Some(['(', inside @ .., ')']) => self.script(&String::from_iter(inside)),
            _ => self.script(&arithmetic.expr.value),
        }
    }

    fn test(&mut self, test: &Test) -> Outcome {
        match test {
            Test::And(left, right) | Test::Or(left, right) => {
                self.test(left)?;
                self.test(right)
            }
            Test::Not(inner) | Test::Parenthesized(inner) => self.deeper(|it| it.test(inner)),
            Test::UnaryTest(_, word) => self.words([word]),
            Test::BinaryTest(_, left, right) => self.words([left, right]),
        }
    }

    fn simple(&mut self, simple: &ast::SimpleCommand) -> Outcome {
        let name = simple.word_or_name.clone().map(Item::Word);
        let prefix = simple.prefix.iter().flat_map(|prefix| &prefix.0);
        let suffix = simple.suffix.iter().flat_map(|suffix| &suffix.0);
        let (mut words, mut input, mut has_variables) = (Vec::new(), None, false);
        for item in prefix.chain(&name).chain(suffix) {
            match item {
                Item::AssignmentWord(_, raw) if words.is_empty() => {
                    let assignment = self.word(&raw.value, Quoting::Bare)?;
                    self.assign(&assignment.text)?;
                    self.line.values.push(assignment);
                    has_variables = true;
                }
                // The parser leaves this over from `time -- x`.
                Item::Word(raw) if words.is_empty() && raw.value == "--" => {}
                Item::Word(raw) | Item::AssignmentWord(_, raw) => {
                    words.push(self.word(&raw.value, Quoting::Bare)?);
                }
                Item::ProcessSubstitution(_, subshell) => {
                    self.deeper(|walker| walker.list(&subshell.list))?;
                    words.push(Word::literal("/dev/fd/63"));
                }
                Item::IoRedirect(redirect) => self.redirect(redirect, &mut input)?,
            }
        }
        self.line.is_intricate |= words.is_empty();
        let mut command = Command::new(words);
        command.has_variables = has_variables;
        self.run(command, input.as_ref())
    }

    fn mark_repeatable(&mut self) {
        self.first_repeatable.get_or_insert(self.line.steps.len());
    }
}
