//! Reads the bytes that `pkg-template/core/bridge/tape-writer.ts` writes: a tag, then a little-endian payload.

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
/// A short string, whose length takes one byte.
const ASCII: u8 = 11;
/// A key, by its number.
const KEY: u8 = 12;
/// The next of the long values, which stand after all the others.
const APART: u8 = 13;

impl Value {
    /// Every value on the tape. The writer has bounded the nesting.
    pub(crate) fn from_tape(mut tape: &[u8], keys: &[Rc<str>]) -> Result<Vec<Self>> {
        let damaged = || Error::new(ErrorCode::Internal, "a value was damaged in transit");
        let mut reader = TapeReader { rest: payload(&mut tape).ok_or_else(damaged)?, apart: tape, keys };
        let mut values = Vec::with_capacity(1);
        while !reader.rest.is_empty() {
            values.push(reader.value().ok_or_else(damaged)?);
        }
        Ok(values)
    }
}

struct TapeReader<'a> {
    rest: &'a [u8],
    apart: &'a [u8],
    keys: &'a [Rc<str>],
}

impl TapeReader<'_> {
    fn value(&mut self) -> Option<Value> {
        Some(match *self.rest.split_off_first()? {
            NULL => Value::Null,
            FALSE => false.into(),
            TRUE => true.into(),
            NUMBER => f64::from_le_bytes(take(&mut self.rest)?).into(),
            ASCII => {
                let length = usize::from(*self.rest.split_off_first()?);
                str::from_utf8(self.rest.split_off(..length)?).ok()?.into()
            }
            APART => long_value(&mut self.apart)?,
            ARRAY => Value::Array(self.until_end(Self::value)?),
            OBJECT => Value::Object(self.until_end(Self::field)?),
            OPAQUE => Value::Opaque,
            _ => return None,
        })
    }

    fn field(&mut self) -> Option<(Rc<str>, Value)> {
        let key = if let [KEY, low, high, rest @ ..] = self.rest {
            self.rest = rest;
            self.keys.get(usize::from(u16::from_le_bytes([*low, *high])))?.clone()
        } else {
            self.value()?.as_text()?.shared()
        };
        Some((key, self.value()?))
    }

    fn until_end<T>(&mut self, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut members = Vec::new();
        while *self.rest.first()? != END {
            members.push(read(self)?);
        }
        self.rest.split_off_first();
        Some(members)
    }
}

fn long_value(tape: &mut &[u8]) -> Option<Value> {
    let (tag, payload) = (*tape.split_off_first()?, payload(tape)?);
    Some(match tag {
        // SAFETY: `TextEncoder` wrote these bytes, as it does those of every string that wasm-bindgen takes unchecked.
        UTF8 => unsafe { str::from_utf8_unchecked(payload) }.into(),
        UTF16 => Text::from_code_units(payload.as_chunks().0.iter().copied().map(u16::from_le_bytes)).into(),
        BYTES => Value::Bytes(payload.into()),
        _ => return None,
    })
}

fn take<const N: usize>(tape: &mut &[u8]) -> Option<[u8; N]> {
    tape.split_off(..N)?.try_into().ok()
}

/// Bytes that follow their own length.
fn payload<'a>(tape: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u32::from_le_bytes(take(tape)?);
    tape.split_off(..length as usize)
}
