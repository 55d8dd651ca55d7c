//! Reads the bytes that `pkg-template/core/bridge/tape.ts` writes: a tag, then a little-endian payload.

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

impl Value {
    /// Every value on the tape. The writer has bounded the nesting.
    pub(crate) fn from_tape(mut tape: &[u8]) -> Result<Vec<Self>> {
        let (mut values, mut words) = (Vec::new(), Vec::new());
        while !tape.is_empty() {
            values.push(
                value(&mut tape, &mut words)
                    .ok_or_else(|| Error::new(ErrorCode::Internal, "a value was damaged in transit"))?,
            );
        }
        Ok(values)
    }
}

fn value(tape: &mut &[u8], words: &mut Vec<Value>) -> Option<Value> {
    Some(match *tape.split_off_first()? {
        NULL => Value::Null,
        FALSE => false.into(),
        TRUE => true.into(),
        NUMBER => f64::from_le_bytes(tape.split_off(..8)?.try_into().ok()?).into(),
        UTF8 => str::from_utf8(payload(tape)?).ok()?.into(),
        WORD => {
            words.push(str::from_utf8(payload(tape)?).ok()?.into());
            words.last()?.clone()
        }
        REPEAT => words.get(usize::from(u16::from_le_bytes(tape.split_off(..2)?.try_into().ok()?)))?.clone(),
        UTF16 => Text::from_code_units(payload(tape)?.as_chunks().0.iter().copied().map(u16::from_le_bytes)).into(),
        BYTES => Value::Bytes(payload(tape)?.into()),
        ARRAY => Value::Array(until_end(tape, |tape| value(tape, words))?),
        OBJECT => {
            Value::Object(until_end(tape, |tape| Some((value(tape, words)?.as_text()?.shared(), value(tape, words)?)))?)
        }
        OPAQUE => Value::Opaque,
        _ => return None,
    })
}

fn payload<'a>(tape: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u32::from_le_bytes(tape.split_off(..4)?.try_into().ok()?);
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
