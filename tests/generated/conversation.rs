//! Seeded conversations in no format, each with options to prune it by. A seed picks some habits, and mixes them.

use fastrand::Rng;
use secateur::Format;
use serde_json::{Value as Json, json};

const WORDS: &str = "the a build fails when cache line value returns from parser with index error for each file test";
const SPICES: [&str; 5] =
    ["", "", " 👩‍👩‍👧 é 汉字 مرحبا", " \"quoted\" \\ <b>&</b>", " parseHeader src/io/frame_reader.rs"];
pub const CACHE_MS: f64 = 300_000.0;
/// The tool whose results the options may protect.
pub const POLICY: &str = "policy";

#[derive(Debug, Clone)]
pub struct Turn {
    pub said: Said,
    /// In ms.
    pub time: f64,
    pub is_pinned: bool,
    pub asks_for_fold: bool,
}

#[derive(Debug, Clone)]
pub enum Said {
    System(String),
    /// A change of the effort, or else of the text's format.
    Update {
        sets_effort: bool,
    },
    User(Content),
    Reply(Reply),
    /// With any words that the user adds in the same turn.
    Results(Vec<Outcome>, Option<String>),
}

/// Each text opens with a label that no other has. Each image is known by its number.
#[derive(Debug, Clone)]
pub struct Content {
    pub text: String,
    pub images: Vec<u32>,
}

#[derive(Debug, Clone, Default)]
pub struct Reply {
    pub compaction: bool,
    pub thinking: Option<String>,
    /// The ids of a program that ends with this reply, and of one that starts.
    pub ends_program: Option<String>,
    pub starts_program: Option<String>,
    pub text: Option<String>,
    pub calls: Vec<Call>,
    pub failed: bool,
    /// What the provider counted for the request. It is filled in as the conversation is played.
    pub usage: usize,
}

#[derive(Debug, Clone)]
pub struct Call {
    pub id: String,
    pub name: &'static str,
    pub arguments: Json,
    pub program: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Outcome {
    pub call: Call,
    pub content: Content,
    pub failed: bool,
    pub is_running: bool,
}

pub struct Conversation {
    pub turns: Vec<Turn>,
    pub options: Json,
    /// How many tokens the provider reports for each of ours, and how many beside them.
    pub usage: Option<(f64, usize)>,
    pub has_transients: bool,
    pub has_notes: bool,
}

/// The odds of each thing at each step.
#[derive(Default)]
struct Habits {
    asks: f64,
    steers: f64,
    parallel: f64,
    pauses: f64,
    huge: f64,
    thinking: f64,
    images: f64,
    failures: f64,
    system: f64,
    updates: f64,
    compactions: f64,
    late: f64,
    programs: f64,
    pins: f64,
    requested_folds: f64,
}

struct Author {
    random: Rng,
    habits: Habits,
    /// Whether a late result follows one that says that its tool is running.
    acknowledges: bool,
    repeats_ids: bool,
    window: usize,
    serial: u32,
    turns: Vec<Turn>,
    outcomes: Vec<Outcome>,
    /// The results that are yet to come.
    pending: Vec<Outcome>,
    program: Option<String>,
}

/// With no `format`, it holds only what every format can say.
pub fn generate(seed: u64, format: Option<Format>) -> Conversation {
    use Format::*;
    let mut random = Rng::with_seed(seed);
    let is_in = |formats: &[Format]| format.is_some_and(|format| formats.contains(&format));
    let is_outside = |formats: &[Format]| format.is_some() && !is_in(formats);
    let mut habit = |is_possible: bool, odds: f64| if random.bool() && is_possible { odds } else { 0.0 };
    let habits = Habits {
        asks: habit(true, 0.2) + habit(true, 0.05),
        steers: habit(format.is_some(), 0.06),
        parallel: habit(true, 0.3),
        pauses: habit(true, 0.08),
        huge: habit(true, 0.02),
        thinking: habit(is_outside(&[Items]), 0.7),
        images: habit(is_outside(&[Items, OpenAiChat]), 0.12),
        failures: habit(format.is_some(), 0.1),
        system: habit(is_outside(&[Gemini, BedrockConverse]), 0.08),
        updates: habit(is_in(&[AiSdk, OpenAiResponses, OpenAiAgents, LangChain]), 0.4),
        compactions: habit(is_in(&[Anthropic, AiSdk, LangChain]), 0.02),
        late: habit(is_in(&[Anthropic, AiSdk, OpenAiResponses, OpenAiAgents]), 0.15),
        programs: habit(is_in(&[Anthropic, AiSdk, OpenAiResponses, OpenAiAgents, LangChain]), 0.08),
        pins: habit(true, 0.03),
        requested_folds: habit(format.is_some(), 0.04),
    };
    let mut author = Author {
        window: [8000, 16_000, 16_000, 32_000, 200_000][random.usize(..5)],
        acknowledges: is_in(&[Anthropic, AiSdk]),
        repeats_ids: habits.late == 0.0 && random.u8(..4) == 0,
        random,
        habits,
        serial: 0,
        turns: Vec::new(),
        outcomes: Vec::new(),
        pending: Vec::new(),
        program: None,
    };
    if is_outside(&[Gemini, BedrockConverse]) && author.chance(0.6) {
        let text = author.text(20, 300);
        author.say(Said::System(text));
    }
    author.ask();
    for _ in 0..author.random.usize(25..50) {
        author.step(is_in(&[Pi, OpenCode]));
    }
    let reports_usage = is_in(&[Pi, LangChain, OpenCode, OpenCode2]) && author.chance(0.5);
    Conversation {
        options: author.options(format.is_some()),
        usage: reports_usage.then(|| (1.0 + author.random.f64() * 0.6, author.random.usize(..author.window / 32))),
        has_transients: format.is_some() && author.chance(0.25),
        has_notes: format.is_some() && author.chance(0.3),
        turns: author.turns,
    }
}

impl Author {
    fn chance(&mut self, odds: f64) -> bool {
        self.random.f64() < odds
    }

    /// Small numbers are the likelier.
    fn skewed(&mut self, low: usize, high: usize) -> usize {
        (low as f64 * (high as f64 / low as f64).powf(self.random.f64())) as usize
    }

    fn next_serial(&mut self) -> u32 {
        self.serial += 1;
        self.serial
    }

    /// A text of about `low` to `high` tokens.
    fn text(&mut self, low: usize, high: usize) -> String {
        let words: Vec<&str> = WORDS.split(' ').collect();
        let mut text = format!("zq{}x", self.next_serial());
        for count in 1..self.skewed(low, high) {
            text.push(if count % 16 == 0 { '\n' } else { ' ' });
            text.push_str(words[self.random.usize(..words.len())]);
        }
        text + SPICES[self.random.usize(..SPICES.len())]
    }

    fn with_images(&mut self, text: String) -> Content {
        let count = if self.chance(self.habits.images) { self.random.usize(1..3) } else { 0 };
        Content { text, images: (0..count).map(|_| self.next_serial()).collect() }
    }

    fn say(&mut self, said: Said) {
        let may_pause = matches!(said, Said::User(_) | Said::Results(..));
        let pause = if may_pause && self.chance(self.habits.pauses) { 3.0 * CACHE_MS } else { 1000.0 };
        let time = self.turns.last().map_or(1.7e12, |last| last.time + pause);
        let is_pinned = self.chance(self.habits.pins);
        let asks_for_fold = self.chance(self.habits.requested_folds);
        self.turns.push(Turn { said, time, is_pinned, asks_for_fold });
    }

    fn ask(&mut self) {
        let text = if self.chance(0.1) { self.text(300, 500) } else { self.text(6, 60) };
        let content = self.with_images(text);
        self.say(Said::User(content));
    }

    fn update(&mut self, odds: f64) {
        if self.chance(odds) {
            let sets_effort = self.chance(0.8);
            self.say(Said::Update { sets_effort });
        }
    }

    fn reply(&mut self) -> Reply {
        let ends_program = if self.chance(0.25) { self.program.take() } else { None };
        let thinking = self.chance(self.habits.thinking).then(|| self.text(10, 200));
        Reply { thinking, ends_program, compaction: self.chance(self.habits.compactions), ..Reply::default() }
    }

    fn step(&mut self, stores_failed_turns: bool) {
        while stores_failed_turns && self.chance(self.habits.failures) {
            let text = Some(self.text(5, 100));
            self.say(Said::Reply(Reply { text, failed: true, ..Reply::default() }));
        }
        let mut reply = self.reply();
        reply.text = self.chance(0.4).then(|| self.text(5, 80));
        if self.program.is_none() && self.chance(self.habits.programs) {
            self.program = Some(format!("srvtoolu_{}", self.next_serial()));
            reply.starts_program = self.program.clone();
        }
        let mut results = Vec::new();
        if !self.pending.is_empty() && self.chance(0.2) {
            results.push(self.pending.swap_remove(self.random.usize(..self.pending.len())));
        }
        for place in 0..if self.chance(self.habits.parallel) { self.random.usize(2..5) } else { 1 } {
            let outcome = self.outcome(place);
            reply.calls.push(outcome.call.clone());
            if self.chance(self.habits.late) {
                let content = Content { text: self.text(3, 4), images: Vec::new() };
                let running = Outcome { content, failed: false, is_running: true, ..outcome.clone() };
                results.extend(self.acknowledges.then_some(running));
                self.pending.push(outcome);
            } else {
                results.push(outcome);
            }
        }
        self.say(Said::Reply(reply));
        if results.is_empty() {
            // The user speaks while the calls are open, and a result may follow that.
            self.ask();
            results.extend(self.random.bool().then(|| self.pending.remove(0)));
        }
        if !results.is_empty() {
            let steer = self.chance(self.habits.steers).then(|| self.text(5, 30));
            self.say(Said::Results(results, steer));
        }
        if self.chance(self.habits.system) {
            let text = self.text(8, 40);
            self.say(Said::System(text));
        }
        if self.chance(self.habits.asks) {
            let answer = Reply { text: Some(self.text(10, 200)), ..self.reply() };
            self.say(Said::Reply(answer));
            self.update(self.habits.updates);
            if self.chance(self.habits.system) {
                let text = self.text(8, 40);
                self.say(Said::System(text));
            }
            self.ask();
        } else {
            self.update(self.habits.updates / 4.0);
        }
    }

    fn outcome(&mut self, place: usize) -> Outcome {
        let id = format!("call_{}", if self.repeats_ids { place as u32 } else { self.next_serial() });
        let program = self.program.clone().filter(|_| self.random.u8(..4) > 0);
        if !self.outcomes.is_empty() && self.chance(0.05) {
            let earlier = self.outcomes[self.random.usize(..self.outcomes.len())].clone();
            return Outcome { call: Call { id, program, ..earlier.call }, ..earlier };
        }
        let path = format!("src/file{}.ts", self.skewed(1, 12));
        let largest = (self.window / 8).min(5000);
        let is_huge = self.window < 20_000 && self.chance(self.habits.huge);
        let output = if is_huge { (self.window, self.window + 1) } else { (largest / 10, largest) };
        let (name, arguments, (low, high)) = match self.random.u8(..16) {
            0 => ("todo_write", json!({ "todos": self.text(10, 60) }), (5, 40)),
            1 => (POLICY, json!({ "topic": self.text(3, 4) }), (200, 300)),
            2 | 3 => ("write", json!({ "path": path, "content": self.text(20, 300) }), (4, 8)),
            4..9 => ("read", json!({ "path": path }), output),
            _ => ("bash", json!({ "command": self.text(5, 20) }), output),
        };
        let text = self.text(low, high);
        let (content, failed) = (self.with_images(text), self.chance(self.habits.failures / 2.0));
        let outcome = Outcome { call: Call { id, name, arguments, program }, content, failed, is_running: false };
        self.outcomes.push(outcome.clone());
        outcome
    }

    fn options(&mut self, is_for_one_format: bool) -> Json {
        let window = self.window;
        let (read, write) = [(0.3, 3.75), (0.75, 0.0), (0.075, 6.0)][self.random.usize(..3)];
        let mut sometimes = |odds, low, high| self.chance(odds).then(|| self.skewed(low, high));
        let tier = sometimes(0.3, window / 4, window / 2).map(|above| json!({ "inputTokensAbove": above, "input": 6 }));
        let limits = json!({
            "tokens": sometimes(0.3, window * 2 / 3, window),
            "replyTokens": sometimes(0.2, 100, window / 3),
            "bytes": sometimes(if is_for_one_format { 0.15 } else { 0.0 }, window * 5, window * 8),
            "images": sometimes(0.3, 2, 9),
        });
        let overhead = json!({ "tokens": sometimes(0.3, 50, window / 10), "bytes": sometimes(0.3, 200, window / 2) });
        let recent_tokens = sometimes(0.3, 200, window / 5);
        let alternates_roles = is_for_one_format && self.habits.compactions == 0.0 && self.chance(0.4);
        let is_claude = !alternates_roles && (self.habits.updates == 0.0 || self.chance(0.2));
        let keep = self.chance(0.3).then_some("briefly");
        let outcome = self.chance(0.3).then_some(1);
        let ticket = self.chance(0.3).then(|| self.text(5, window / 4));
        json!({
            "tools": { "bash": { "keep": keep, "outcome": outcome } },
            "sections": ticket.map_or(json!({}), |ticket| json!({ "ticket": ticket })),
            "model": {
                "contextWindow": window,
                "cost": { "input": 3, "output": 15, "cacheRead": read, "cacheWrite": write, "tiers": Vec::from_iter(tier) },
                "cache": { "kind": self.random.choice(["breakpoint", "breakpoint", "prefix", "none"]), "ttlSeconds": CACHE_MS / 1000.0 },
                "boundReasoning": self.chance(0.4),
                "family": { "vendor": if is_claude { "anthropic" } else { "unknown" }, "alternatesRoles": alternates_roles },
            },
            "preset": self.random.choice(["careful", "balanced", "balanced", "lean"]),
            "recall": self.random.choice([json!(true), json!(false), json!("look_back")]),
            "protect": { "tools": Vec::from_iter(self.random.bool().then_some(POLICY)), "recentTokens": recent_tokens },
            "limits": limits,
            "overhead": overhead,
        })
    }
}
