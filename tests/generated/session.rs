//! Plays a conversation as a host would: one request before each reply, and one at the end.

use std::rc::Rc;

use secateur::{Edit, Format, History, Output, PruneOptions, Pruning, Value};

use crate::conversation::{Content, Conversation, Said, Turn};
use crate::spelling::{spell, user};

pub struct Request {
    /// It ends with the transient, if there is one.
    pub history: Vec<Value>,
    pub options: PruneOptions,
    pub pruning: Pruning,
    pub messages: Vec<Value>,
    /// How many turns the history holds.
    pub turns: usize,
}

pub struct Session {
    pub format: Format,
    pub conversation: Conversation,
    /// The turn that each stored message is of.
    pub turn_of: Vec<usize>,
    pub requests: Vec<Request>,
    /// What the host has kept between the requests.
    pub warm: History,
}

impl Request {
    pub fn new_edits(&self) -> impl Iterator<Item = &Edit> {
        self.pruning.report.edits.iter().filter(|edit| edit.is_new)
    }

    pub fn stored(&self) -> &[Value] {
        &self.history[..self.history.len() - self.options.transient.unwrap_or(0)]
    }

    /// The stored messages that are sent, whole or edited, in the order of the request.
    pub fn sent_indexes(&self) -> Vec<usize> {
        fn indexes(output: &Output) -> Vec<usize> {
            match output {
                Output::Original(index) | Output::Edited { index, .. } => vec![*index],
                Output::Joined { joined, .. } => joined.iter().flat_map(indexes).collect(),
                Output::New { .. } => Vec::new(),
            }
        }
        self.pruning.outputs.iter().flat_map(indexes).filter(|&index| index < self.stored().len()).collect()
    }

    pub fn json(&self) -> String {
        Value::from(self.messages.clone()).to_json()
    }
}

/// A history whose caller has an `outcome` function, for the options that name one.
pub fn history_of(messages: &[Value]) -> History {
    let mut history = History::new(messages);
    history.outcomes =
        Some(Rc::new(|result| (!result.is_error).then(|| result.text.chars().rev().take(400).collect())));
    history
}

impl Session {
    pub fn play(format: Format, conversation: Conversation) -> Self {
        let mut options: PruneOptions = Value::from(conversation.options.clone()).to_options().unwrap();
        options.format = Some(format);
        options.transient = conversation.has_transients.then_some(1);
        let mut session =
            Self { format, conversation, turn_of: Vec::new(), requests: Vec::new(), warm: history_of(&[]) };
        let mut stored = Vec::new();
        for index in 0..session.conversation.turns.len() {
            if matches!(session.conversation.turns[index].said, Said::Reply(_)) {
                session.request(&stored, &mut options, index);
            }
            let Turn { time, is_pinned, asks_for_fold, .. } = session.conversation.turns[index];
            for message in spell(format, &session.conversation.turns, index) {
                options.protect.messages.extend(is_pinned.then_some(stored.len()));
                options.fold_before.extend(asks_for_fold.then_some(stored.len()));
                options.time_of.push(Some(time));
                session.turn_of.push(index);
                stored.push(message.into());
            }
        }
        session.request(&stored, &mut options, session.conversation.turns.len());
        session
    }

    fn request(&mut self, stored: &[Value], options: &mut PruneOptions, turns: usize) {
        let Conversation { usage, has_transients, has_notes, .. } = self.conversation;
        let number = self.requests.len();
        let reminder =
            Content { text: format!("It is {number} past.{}", " Mind it.".repeat(number % 7)), images: Vec::new() };
        let history = [stored, &Vec::from_iter(has_transients.then(|| user(self.format, &reminder).into()))].concat();
        let known = self.requests.last().map_or(0, |last| last.stored().len());
        self.warm.update(history.len(), history.iter().enumerate().skip(known));
        let pruning = self.warm.prune(options).unwrap();
        let messages = pruning.outputs.iter().map(|output| output.to_message(&history).into_owned()).collect();

        let counted = pruning.report.tokens_after + options.overhead.tokens.unwrap_or(0);
        if let (Some((density, unseen)), Some(Turn { said: Said::Reply(reply), .. })) =
            (usage, self.conversation.turns.get_mut(turns))
        {
            reply.usage = if reply.failed { 0 } else { (counted as f64 * density) as usize + unseen };
        }
        self.requests.push(Request { history, options: options.clone(), pruning, messages, turns });
        if has_notes && number % 5 == 4 {
            let key = self.warm.note_keys(options, None).unwrap().all.pop().unwrap();
            options.notes.0.push((key, format!("Note {number}.{}", " It holds.".repeat(number * 3)).as_str().into()));
        }
    }

    /// What the stored message at this index is of.
    pub fn said_in(&self, message: usize) -> &Said {
        &self.conversation.turns[self.turn_of[message]].said
    }
}
