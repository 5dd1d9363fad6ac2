//! Cutting a formula into numbers, names and signs.

use winnow::{
    Parser,
    ascii::{digit0, digit1},
    combinator::{alt, delimited, opt},
    error::EmptyError,
    token::{one_of, take_till, take_while},
};

use crate::error::Mistake;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Token<'t> {
    Number(f64),
    Name(&'t str),
    /// A name in backticks, which is never a function or `pi`.
    Quoted(&'t str),
    Sign(&'t str),
    End,
}

/// Returns the tokens with their offsets. The last is [`Token::End`].
pub(crate) fn tokens(text: &str) -> Result<Vec<(Token<'_>, usize)>, Mistake> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let offset = text.len() - rest.len();
        let refuse = |message: &str| Err(Mistake::at(offset, message));
        tokens.push(match token.parse_next(&mut rest) {
            Ok(Token::Number(f64::INFINITY)) => return refuse("this number is too large"),
            Ok(Token::Sign("**")) => return refuse("write a power with `^`"),
            Ok(token) => (token, offset),
            Err(_) if first == '`' => return refuse("write a name between two backticks"),
            Err(_) if first == '=' => return refuse("compare with `==`"),
            Err(_) => return refuse(&format!("{first:?} has no meaning in a formula")),
        });
        rest = rest.trim_start();
    }
    tokens.push((Token::End, text.trim_end().len()));
    Ok(tokens)
}

fn token<'t>(input: &mut &'t str) -> Result<Token<'t>, EmptyError> {
    let digits = alt(((digit1, opt(('.', digit0))).void(), ('.', digit1).void()));
    let exponent = (one_of(['e', 'E']), opt(one_of(['+', '-'])), digit1);
    let name = (
        one_of(|c: char| c.is_alphabetic() || c == '_'),
        take_while(0.., |c: char| c.is_alphanumeric() || c == '_'),
    );
    let single = one_of(['+', '-', '*', '/', '^', '<', '>', '(', ')', ',']).take();
    alt((
        (digits, opt(exponent)).take().parse_to().map(Token::Number),
        name.take().map(Token::Name),
        delimited('`', take_till(1.., '`'), '`').map(Token::Quoted),
        alt(("<=", ">=", "==", "!=", "**", single)).map(Token::Sign),
    ))
    .parse_next(input)
}
