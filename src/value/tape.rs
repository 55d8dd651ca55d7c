//! Reads the bytes that `pkg-template/core/bridge/tape.ts` writes: a tag, then a little-endian payload.

use std::rc::Rc;

use super::{Text, Value};
use crate::error::{Error, ErrorCode, Result};

const NULL: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const NUMBER: u8 = 3;
const UTF8: u8 = 4;
const UTF16: u8 = 5;
const BYTES: u8 = 6;
const ARRAY: u8 = 7;
const OBJECT: u8 = 8;
const END: u8 = 9;
const OPAQUE: u8 = 10;
/// UTF-8 that `REPEAT` can refer to by its number.
const WORD: u8 = 11;
const REPEAT: u8 = 12;

/// Reads values that may refer to the words of those that it read before.
#[derive(Default)]
pub struct TapeReader {
    words: Vec<Value>,
}

impl TapeReader {
    /// Takes the first value off the tape. The writer has bounded the nesting.
    pub fn read(&mut self, tape: &mut &[u8]) -> Option<Value> {
        value(tape, &mut self.words)
    }
}

impl Value {
    /// Every value on the tape.
    pub(crate) fn from_tape(mut tape: &[u8]) -> Result<Vec<Self>> {
        let (mut values, mut reader) = (Vec::new(), TapeReader::default());
        while !tape.is_empty() {
            let Some(value) = reader.read(&mut tape) else {
                return Err(Error::new(ErrorCode::Internal, "a value was damaged in transit"));
            };
            values.push(value);
        }
        Ok(values)
    }
}

fn value(tape: &mut &[u8], words: &mut Vec<Value>) -> Option<Value> {
    Some(match *tape.split_off_first()? {
        NULL => Value::Null,
        FALSE => false.into(),
        TRUE => true.into(),
        NUMBER => f64::from_le_bytes(take(tape)?).into(),
        UTF8 => str::from_utf8(payload(tape)?).ok()?.into(),
        WORD => {
            words.push(str::from_utf8(payload(tape)?).ok()?.into());
            words.last()?.clone()
        }
        REPEAT => {
            let number = u16::from_le_bytes(take(tape)?);
            words.get(usize::from(number))?.clone()
        }
        UTF16 => {
            let (units, _) = payload(tape)?.as_chunks();
            Text::from_code_units(units.iter().copied().map(u16::from_le_bytes)).into()
        }
        BYTES => Value::Bytes(payload(tape)?.into()),
        ARRAY => Value::Array(until_end(tape, |tape| value(tape, words))?),
        OBJECT => Value::Object(until_end(tape, |tape| field(tape, words))?),
        OPAQUE => Value::Opaque,
        _ => return None,
    })
}

fn field(tape: &mut &[u8], words: &mut Vec<Value>) -> Option<(Rc<str>, Value)> {
    let key = value(tape, words)?.as_text()?.shared();
    Some((key, value(tape, words)?))
}

fn take<const N: usize>(tape: &mut &[u8]) -> Option<[u8; N]> {
    tape.split_off(..N)?.try_into().ok()
}

/// Bytes that follow their own length.
fn payload<'a>(tape: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u32::from_le_bytes(take(tape)?);
    tape.split_off(..length as usize)
}

fn until_end<T>(tape: &mut &[u8], mut read: impl FnMut(&mut &[u8]) -> Option<T>) -> Option<Vec<T>> {
    let mut members = Vec::new();
    while *tape.first()? != END {
        members.push(read(tape)?);
    }
    tape.split_off_first();
    Some(members)
}
