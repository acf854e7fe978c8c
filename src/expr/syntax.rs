//! The grammar, from the loosest binding to the tightest:
//!
//! ```text
//! or  →  and  →  not  →  < <= > >= == != (chained), in  →  + -  →  * /  →  -x  →  ^  →  x.a x[i] x[i:j]
//! atom: number [unit [^ power]] | name | name(argument, …) | (expression)        argument: [name =>] expression
//! ```

use std::ops::Range;

use super::lexer::{Token, is_name_character, tokens};
use super::units::Unit;
use crate::base::error::{Error, Result, bail, error};
use crate::base::limits;
use crate::base::text::shorten;

const KEYWORDS: [&str; 6] = ["and", "or", "not", "true", "false", "it"];
const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];
/// The binary operators below comparisons and above, each level binding tighter than the one before.
const LOGIC: [&[&str]; 2] = [&["or"], &["and"]];
const ARITHMETIC: [&[&str]; 2] = [&["+", "-"], &["*", "/"]];

/// Whether expressions can refer to something of this name.
pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(is_name_character)
        && !KEYWORDS.contains(&text)
}

#[derive(Clone, Debug)]
pub(super) enum Form<'a> {
    Number(f64),
    /// The parts are the number before the unit, and the unit's power if it has one.
    InUnit(Unit),
    Name(&'a str),
    /// An operator, with its one or two operands as the parts.
    Operator(&'a str),
    /// `a < b <= c`, with one part more than operators.
    Chain(Vec<&'a str>),
    /// `x in [a, b]`, with x as the first part.
    OneOf,
    Call(&'a str),
    Attribute(&'a str),
    Index,
    /// Whether the start and the end are given.
    Slice([bool; 2]),
    /// `name => part`
    Lambda(&'a str),
}

#[derive(Clone, Debug)]
pub(super) struct Node<'a> {
    pub form: Form<'a>,
    pub parts: Vec<Node<'a>>,
    /// The source of this node.
    pub text: &'a str,
    pub is_bracketed: bool,
    depth: usize,
}

impl Node<'_> {
    pub fn shown(&self) -> String {
        shorten(self.text, 80)
    }
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token<'a>, Range<usize>)>,
    next: usize,
    nesting: usize,
}

pub(super) fn parse(text: &str) -> Result<Node<'_>> {
    if text.len() > limits::EXPRESSION_BYTES {
        bail!("the expression is longer than the limit of {} characters", limits::EXPRESSION_BYTES;
            "split it into variables");
    }
    let mut parser = Parser { text, tokens: tokens(text)?, next: 0, nesting: 0 };
    let node = parser.expression()?;
    if parser.peek() == Token::End { Ok(node) } else { Err(parser.expected("an operator, or the end")) }
}

fn too_deep() -> Error {
    error!("the expression is nested deeper than the limit of {}", limits::EXPRESSION_DEPTH; "simplify it")
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens[self.next].0
    }

    fn take(&mut self, choices: &[&str]) -> Option<&'a str> {
        let (Token::Symbol(text) | Token::Name(text)) = self.peek() else { return None };
        self.next += usize::from(choices.contains(&text));
        choices.contains(&text).then_some(text)
    }

    fn expected(&self, what: &str) -> Error {
        let span = self.tokens[self.next].1.clone();
        let found = if span.is_empty() {
            "the end".to_owned()
        } else {
            format!("`{}`", shorten(&self.text[span.start..], 30))
        };
        error!("in `{}`, expected {what} but found {found}", shorten(self.text, 80);
            "see docs/expressions.md for the grammar")
    }

    fn require(&mut self, symbol: &str) -> Result<()> {
        self.take(&[symbol]).map(drop).ok_or_else(|| self.expected(&format!("`{symbol}`")))
    }

    /// A node whose text runs from token `start` to the last one taken.
    fn node(&self, start: usize, form: Form<'a>, parts: Vec<Node<'a>>) -> Result<Node<'a>> {
        let links = if let Form::Chain(operators) = &form { operators.len() } else { 1 };
        let depth = links + parts.iter().map(|part| part.depth).max().unwrap_or(0);
        let text = &self.text[self.tokens[start].1.start..self.tokens[self.next - 1].1.end];
        if depth > limits::EXPRESSION_DEPTH {
            Err(too_deep())
        } else {
            Ok(Node { form, parts, text, is_bracketed: false, depth })
        }
    }

    fn nested(&mut self, rule: fn(&mut Self) -> Result<Node<'a>>) -> Result<Node<'a>> {
        self.nesting += 1;
        let node = if self.nesting > limits::EXPRESSION_DEPTH { Err(too_deep()) } else { rule(self) };
        self.nesting -= 1;
        node
    }

    fn expression(&mut self) -> Result<Node<'a>> {
        self.nested(|parser| parser.binary(&LOGIC, Self::negation))
    }

    fn binary(&mut self, levels: &[&[&str]], operand: fn(&mut Self) -> Result<Node<'a>>) -> Result<Node<'a>> {
        let Some((operators, tighter)) = levels.split_first() else { return operand(self) };
        let start = self.next;
        let mut left = self.binary(tighter, operand)?;
        while let Some(operator) = self.take(operators) {
            let right = self.binary(tighter, operand)?;
            left = self.node(start, Form::Operator(operator), vec![left, right])?;
        }
        Ok(left)
    }

    fn negation(&mut self) -> Result<Node<'a>> {
        let start = self.next;
        if self.take(&["not"]).is_some() {
            let operand = self.nested(Self::negation)?;
            return self.node(start, Form::Operator("not"), vec![operand]);
        }
        let (mut parts, mut operators) = (vec![self.binary(&ARITHMETIC, Self::signed)?], Vec::new());
        if let Some(is_negated) = self.take_in() {
            let test = self.membership(start, parts)?;
            return if is_negated { self.node(start, Form::Operator("not"), vec![test]) } else { Ok(test) };
        }
        while let Some(operator) = self.take(&COMPARISONS) {
            operators.push(operator);
            parts.push(self.binary(&ARITHMETIC, Self::signed)?);
        }
        if operators.is_empty() {
            Ok(parts.remove(0))
        } else {
            self.node(start, Form::Chain(operators), parts)
        }
    }

    /// Takes `in` or `not in`, and tells whether it was the latter. `in` is no keyword, so a card may use it as a name.
    fn take_in(&mut self) -> Option<bool> {
        let is_negated =
            matches!(self.tokens[self.next..], [(Token::Name("not"), _), (Token::Name("in"), _), ..]);
        self.next += usize::from(is_negated);
        self.take(&["in"]).map(|_| is_negated)
    }

    /// What follows `in`: values in brackets, or a list of objects.
    fn membership(&mut self, start: usize, mut parts: Vec<Node<'a>>) -> Result<Node<'a>> {
        if self.take(&["["]).is_none() {
            parts.push(self.binary(&ARITHMETIC, Self::signed)?);
            return self.node(start, Form::Operator("in"), parts);
        }
        parts.push(self.expression()?);
        while self.take(&[","]).is_some() {
            parts.push(self.expression()?);
        }
        self.require("]")?;
        self.node(start, Form::OneOf, parts)
    }

    fn signed(&mut self) -> Result<Node<'a>> {
        let start = self.next;
        if let Some(sign) = self.take(&["-", "+"]) {
            let operand = self.nested(Self::signed)?;
            return self.node(start, Form::Operator(sign), vec![operand]);
        }
        let base = self.postfix()?;
        if self.take(&["^", "**"]).is_none() {
            return Ok(base);
        }
        let exponent = self.nested(Self::exponent)?;
        let power = self.node(start, Form::Operator("^"), vec![base, exponent])?;
        self.with_unit(start, power)
    }

    /// An exponent has no unit, so one that follows it is left for the whole power.
    fn exponent(&mut self) -> Result<Node<'a>> {
        let start = self.next;
        if let Some(sign) = self.take(&["-", "+"]) {
            let operand = self.nested(Self::exponent)?;
            return self.node(start, Form::Operator(sign), vec![operand]);
        }
        if let [(Token::Number(value), _), (Token::Name(_), _), ..] = self.tokens[start..] {
            self.next += 1;
            return self.node(start, Form::Number(value), Vec::new());
        }
        self.signed()
    }

    /// Takes a unit if one comes next. In `2.25 TeV^2` the power belongs to the unit alone, as it does in a paper.
    fn with_unit(&mut self, start: usize, number: Node<'a>) -> Result<Node<'a>> {
        let Token::Name(name) = self.peek() else { return Ok(number) };
        let Some(unit) = Unit::named(name) else { return Ok(number) };
        self.next += 1;
        let mut parts = vec![number];
        if self.take(&["^", "**"]).is_some() {
            parts.push(self.nested(Self::exponent)?);
        }
        self.node(start, Form::InUnit(unit), parts)
    }

    fn postfix(&mut self) -> Result<Node<'a>> {
        let start = self.next;
        let mut node = self.atom()?;
        while let Some(symbol) = self.take(&[".", "["]) {
            let mut parts = vec![node];
            let form =
                if symbol == "." { Form::Attribute(self.name()?) } else { self.subscript(&mut parts)? };
            node = self.node(start, form, parts)?;
        }
        Ok(node)
    }

    fn subscript(&mut self, parts: &mut Vec<Node<'a>>) -> Result<Form<'a>> {
        let has_start = self.peek() != Token::Symbol(":");
        parts.extend(has_start.then(|| self.expression()).transpose()?);
        let form = if self.take(&[":"]).is_some() {
            let has_end = self.peek() != Token::Symbol("]");
            parts.extend(has_end.then(|| self.expression()).transpose()?);
            Form::Slice([has_start, has_end])
        } else {
            Form::Index
        };
        self.require("]")?;
        Ok(form)
    }

    fn name(&mut self) -> Result<&'a str> {
        let Token::Name(name) = self.peek() else { return Err(self.expected("a number or a name")) };
        self.next += 1;
        Ok(name)
    }

    fn atom(&mut self) -> Result<Node<'a>> {
        let start = self.next;
        if let Token::Number(value) = self.peek() {
            self.next += 1;
            let number = self.node(start, Form::Number(value), Vec::new())?;
            return self.with_unit(start, number);
        }
        if self.take(&["("]).is_some() {
            let inner = self.expression()?;
            self.require(")")?;
            return Ok(Node { is_bracketed: true, ..inner });
        }
        let name = self.name()?;
        if self.take(&["("]).is_none() {
            return self.node(start, Form::Name(name), Vec::new());
        }
        let mut arguments = vec![self.argument()?];
        while self.take(&[","]).is_some() {
            arguments.push(self.argument()?);
        }
        self.require(")")?;
        self.node(start, Form::Call(name), arguments)
    }

    fn argument(&mut self) -> Result<Node<'a>> {
        let start = self.next;
        let [(Token::Name(name), _), (Token::Symbol("=>"), _), ..] = self.tokens[start..] else {
            return self.expression();
        };
        self.next += 2;
        let body = self.expression()?;
        self.node(start, Form::Lambda(name), vec![body])
    }
}
