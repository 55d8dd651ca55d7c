use super::table::MODELS;
use super::*;
use crate::error::ErrorCode;
use crate::value::object;

fn json(text: &str) -> Value {
    Value::from_json(text).unwrap()
}

/// The figures alone: the family has a test of its own.
fn resolve_value(model: &Value) -> Resolved {
    let mut resolved = resolve(Some(&model.to_option("model").unwrap()));
    resolved.profile.family = Family::default();
    resolved
}

fn read(model: &str) -> Resolved {
    resolve_value(&json(model))
}

fn by_id(id: &str) -> Profile {
    let resolved = resolve_value(&id.into());
    assert_eq!(resolved.unknown_id, None);
    resolved.profile
}

fn passed_back(profile: &Profile) -> Profile {
    read(&serde_json::to_string(profile).unwrap()).profile
}

#[test]
fn an_id_shows_its_vendor_and_version() {
    for (id, vendor, version, is_on_bedrock) in [
        ("claude-opus-4-5-20251101", Vendor::Anthropic, Some((4, 5)), false),
        ("anthropic/Claude-4.5-Opus", Vendor::Anthropic, Some((4, 5)), false),
        ("us.anthropic.claude-opus-5", Vendor::Anthropic, Some((5, 0)), true),
        ("models/gemini-3.1-pro", Vendor::Google, Some((3, 1)), false),
        ("openai/gpt-5.5", Vendor::OpenAi, Some((5, 5)), false),
        ("kimi-latest", Vendor::Moonshot, None, false),
        ("my-model-2", Vendor::Unknown, None, false),
    ] {
        assert_eq!(
            resolve(Some(&id.into())).profile.family,
            Family { vendor, version, is_on_bedrock, alternates_roles: false },
            "{id}"
        );
    }
}

#[test]
fn every_row_is_found_by_its_name_and_survives_a_round_trip() {
    for (name, row) in MODELS {
        let profile = by_id(name);
        assert_eq!(profile, row.to_profile(), "{name}");
        assert_eq!(passed_back(&profile), profile, "{name}");
        assert!(
            profile.context_window > 0 && profile.cost.tiers.is_sorted_by_key(|tier| tier.input_tokens_above),
            "{name}"
        );
    }
    assert_eq!(passed_back(&Profile::default()), Profile::default());
}

#[test]
fn gateway_spellings() {
    for (spelling, name) in [
        ("anthropic/claude-opus-4.5", "claude-opus-4-5"),
        ("openrouter/anthropic/claude-opus-4.5:nitro", "claude-opus-4-5"),
        ("anthropic:claude-opus-4-5", "claude-opus-4-5"),
        (" Claude-Opus-4-5-latest ", "claude-opus-4-5"),
        ("claude-sonnet-4-5-20250929", "claude-sonnet-4-5"),
        ("claude-sonnet-4-5@20250929", "claude-sonnet-4-5"),
        ("publishers/anthropic/models/claude-opus-4-6@default", "claude-opus-4-6"),
        ("us-gov.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5"),
        ("anthropic.claude-sonnet-4-5-20250929-v1:0:200k", "claude-sonnet-4-5"),
        ("global.anthropic.claude-opus-4-6-v1", "claude-opus-4-6"),
        ("arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.anthropic.claude-opus-5", "claude-opus-5"),
        ("us.amazon.nova-pro-v1:0", "nova-pro"),
        ("openai.gpt-oss-20b-1:0", "gpt-oss-20b"),
        ("deepseek.v3.2", "deepseek-v3-2"),
        ("us.openai.gpt-5.6-luna", "gpt-5-6-luna"),
        ("gpt-5-mini-2025-08-07", "gpt-5-mini"),
        ("gpt-5.2-chat-latest", "gpt-5-2-chat"),
        ("models/gemini-2.5-flash-001", "gemini-2-5-flash"),
        ("accounts/fireworks/models/glm-5p3", "glm-5-3"),
        ("MiniMaxAI/MiniMax-M3", "minimax-m3"),
    ] {
        let (spelt, plain) = (by_id(spelling), by_id(name));
        let bytes = if spelling.contains("anthropic.claude") { Some(20_000_000) } else { plain.limits.bytes };
        let (context_window, limits) = (spelt.context_window, ProviderLimits { bytes, ..plain.limits });
        assert!(context_window <= plain.context_window, "{spelling}");
        assert_eq!(spelt, Profile { context_window, limits, ..plain }, "{spelling}");
    }
    for suffixed in ["claude-opus-4-6[1m]", "anthropic/claude-opus-4.6:thinking"] {
        assert_eq!(Family::of(suffixed).version, Some((4, 6)), "{suffixed}");
    }
}

#[test]
fn an_id_that_shows_its_host_has_that_hosts_window() {
    for (id, window) in [
        ("minimax-m3", 1_000_000),
        ("accounts/fireworks/models/minimax-m3", 512_000),
        ("fireworks:accounts/fireworks/models/minimax-m3", 512_000),
        ("minimax/minimax-m3:nitro", 524_288),
        ("not-a-host-called-fireworks/minimax-m3", 1_000_000),
        ("qwen3-32b", 40_960),
        ("us.qwen.qwen3-32b-v1:0", 32_768),
        // This one has no row.
        ("us.meta.llama3-3-70b-instruct-v1:0", 128_000),
        // The ending only asks for a window, which this model no longer has.
        ("claude-sonnet-4-5[1m]", 200_000),
        ("claude-opus-4-6[1m]", 1_000_000),
    ] {
        assert_eq!(resolve_value(&id.into()).profile.context_window, window, "{id}");
    }
}

#[test]
fn an_unknown_id_never_matches_a_neighbour() {
    let long = "a.".repeat(100_000);
    for id in [
        "claude-opus",
        "claude-opus-3",
        "o3-max",
        "kimi-k2-v1",
        "qwen3-coder:30b",
        "openrouter/auto",
        "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/k3j2h1",
        "模型-latest",
        "",
        &long,
    ] {
        let profile = Profile { bound_reasoning: id != "kimi-k2-v1", ..Profile::default() };
        assert_eq!(resolve_value(&id.into()), Resolved { profile, unknown_id: Some(id.into()), has_own_prices: false });
    }
    for id in ["gpt-5-ultra", "gpt-35-turbo", "my-gpt-5", "ft:gpt-4o:acme::x1", "gpt-5/"] {
        let cache = CacheProfile { kind: CacheKind::Prefix, ttl_seconds: 1800.0 };
        let profile = Profile { cache, ..Profile::default() };
        assert_eq!(resolve_value(&id.into()), Resolved { profile, unknown_id: Some(id.into()), has_own_prices: false });
    }
}

#[test]
fn a_new_version_has_its_predecessors_cache_and_prices_and_stays_unknown() {
    for (id, earlier) in [
        ("claude-opus-5-9", "claude-opus-5-6"),
        ("us.anthropic.claude-haiku-6-20270301-v1:0", "claude-haiku-5-5"),
        ("claude-opus-4-9", "claude-opus-4-8"),
        ("openai/gpt-6.9-sol:nitro", "gpt-6-2-sol"),
        ("gpt-9-comet", "gpt-6-3-astra"),
        ("gemini-5-pro", "gemini-3-1-pro-preview"),
        ("deepseek-v5-pro", "deepseek-v4-pro"),
    ] {
        let (new, old) = (resolve_value(&id.into()), by_id(earlier));
        assert_eq!(new.guess(), format!("the cache and prices of {earlier} are used"));
        assert_eq!(new.unknown_id.as_deref(), Some(id));
        assert_eq!((new.profile.cost, new.profile.cache, new.profile.context_window), (old.cost, old.cache, 200_000));
    }
}

#[test]
fn the_table_has_input_limits_and_makers_prices() {
    for (id, limit) in [("gpt-5", 272_000), ("gpt-5-pro", 272_000), ("gpt-5.5-pro", 922_000), ("grok-4.20", 1_000_000)]
    {
        assert_eq!(by_id(id).context_window, limit, "{id}");
    }
    assert_eq!(by_id("claude-sonnet-4-5").context_window, 200_000);
    assert_eq!(by_id("glm-5").cost.base, Prices { input: 1.0, output: 3.2, cache_read: 0.2, cache_write: 0.0 });
}

#[test]
fn every_model_of_the_large_makers_has_their_limits_on_a_request() {
    for (name, row) in MODELS {
        let limits = row.to_profile().limits;
        let expected = match name.split('-').collect::<Vec<_>>()[..] {
            ["claude", ..] => (32 << 20, if row.0 > 200_000 { 600 } else { 100 }),
            ["gemini", ..] => (20 << 20, 3600),
            ["gpt", "oss", ..] => continue,
            ["gpt" | "o1" | "o3" | "o4", ..] => (512 << 20, 1500),
            _ => continue,
        };
        assert_eq!(limits.bytes.zip(limits.images), Some(expected), "{name}");
    }
}

#[test]
fn caches_and_bound_reasoning_by_family() {
    use CacheKind::{Breakpoint, Prefix};
    for (id, cache, ttl, bound) in [
        ("claude-opus-4-5", Breakpoint, 300.0, false),
        ("claude-fable-5", Breakpoint, 300.0, false),
        ("anthropic/claude-fable-5.1", Breakpoint, 300.0, true),
        ("claude-opus-5-5-fast", Breakpoint, 300.0, true),
        ("~anthropic/claude-opus-latest", Breakpoint, 300.0, true),
        ("gpt-4o", Prefix, 600.0, false),
        ("gpt-5.5", Prefix, 1800.0, false),
        ("gpt-5.6-sol", Breakpoint, 1800.0, false),
        ("gpt-6.2-sol", Breakpoint, 1800.0, true),
        ("gpt-5-pro", CacheKind::None, 1800.0, false),
        ("gemini-3.1-pro-preview", Prefix, 3600.0, false),
    ] {
        let profile = by_id(id);
        assert_eq!(
            (profile.cache.kind, profile.cache.ttl_seconds, profile.bound_reasoning),
            (cache, ttl, bound),
            "{id}"
        );
    }
}

#[test]
fn pis_model_wins_over_the_table() {
    let resolved = read(
        r#"{"id": "claude-opus-4-5", "name": "Opus", "api": "anthropic-messages", "contextWindow": 50000,
            "cost": {"input": 1, "output": 2, "cacheRead": 0.5, "cacheWrite": 0,
                     "tiers": [{"inputTokensAbove": 9, "input": 3}, {"inputTokensAbove": 4, "input": 2}]},
            "promptCache": {"short": 60, "long": 600}, "compat": {"supportsMidConvoEffort": true},
            "inputLimits": {"maxRequestBytes": 1000, "images": {"maxPerRequest": 7}}}"#,
    );
    let cost = Prices { input: 1.0, output: 2.0, cache_read: 0.5, cache_write: 0.0 };
    let tier = |above, input| Tier { input_tokens_above: above, prices: Prices { input, ..cost } };
    let profile = Profile {
        context_window: 50_000,
        cost: ModelCost { base: cost, tiers: vec![tier(4, 2.0), tier(9, 3.0)] },
        cache: CacheProfile { kind: CacheKind::Breakpoint, ttl_seconds: 60.0 },
        bound_reasoning: true,
        limits: ProviderLimits { bytes: Some(1000), images: Some(7) },
        ..Profile::default()
    };
    assert_eq!(resolved, Resolved { profile, unknown_id: None, has_own_prices: true });
}

#[test]
fn the_table_supplies_what_pis_model_lacks() {
    let listed = by_id("gpt-6.1-sol");
    assert!(!listed.cost.tiers.is_empty());
    let bare = r#"{"id": "gpt-6.1-sol", "api": "openai-responses", "contextWindow": null, "cost": {"input": -1},
                   "compat": {"supportsMidConvoEffort": true}}"#;
    assert_eq!(read(bare).profile, listed);
    let priced = |input| read(&format!(r#"{{"id": "gpt-6.1-sol", "cost": {{"input": {input}}}}}"#)).profile;
    assert_eq!(priced(listed.cost.base.input), listed);
    assert_eq!(priced(99.0).cost.tiers, []);
}

#[test]
fn pis_own_custom_models() {
    let custom = |api: &str, input: f64, cache_read: f64| {
        let cost = object! { "input": input, "cacheRead": cache_read };
        let Resolved { profile, unknown_id, .. } =
            resolve_value(&object! { "id": "mine", "api": api, "contextWindow": 16e3, "cost": cost });
        assert_eq!((unknown_id, profile.bound_reasoning, profile.cost.base.cache_write), (None, true, 0.0));
        (profile.cache.kind, profile.cache.ttl_seconds)
    };
    assert_eq!(custom("anthropic-messages", 1.0, 0.1), (CacheKind::Breakpoint, 300.0));
    assert_eq!(custom("openai-completions", 0.0, 0.0), (CacheKind::Prefix, 3600.0));
    assert_eq!(custom("openai-completions", 1.0, 0.0).0, CacheKind::None);
    assert_eq!(read(r#"{"id": "mine"}"#).unknown_id.as_deref(), Some("mine"));
}

#[test]
fn overrides_change_only_what_they_name() {
    let overrides = json(r#"{"cost": {"input": 9}, "cache": {"ttlSeconds": 3600}, "limits": {"images": 5}}"#);
    let mut expected = by_id("claude-opus-4-5");
    (expected.cost.base.input, expected.cache.ttl_seconds, expected.limits.images) = (9.0, 3600.0, Some(5));
    assert_eq!(resolve_value(&"claude-opus-4-5".into()).overridden(&overrides.to_options().unwrap()).profile, expected);
    assert_eq!(
        read(r#"{"contextWindow": 16000}"#).profile,
        Profile { context_window: 16_000, bound_reasoning: false, ..Profile::default() }
    );
}

#[test]
fn a_callers_input_price_is_not_mixed_with_the_defaults() {
    assert_eq!(read(r#"{"cost": {"input": 0.1}}"#).profile.cost.base, Prices { input: 0.1, ..Prices::default() });
}

#[test]
fn a_bad_field_is_named() {
    for (model, name) in [
        (json("7"), "`model`"),
        (json("[]"), "`model`"),
        (json(r#"{"id": 7}"#), "`model.id`"),
        (json(r#"{"contextwindow": 1}"#), "`model.contextwindow`"),
        (json(r#"{"contextWindow": 0}"#), "`model.contextWindow`"),
        (json(r#"{"cost": {"cache_read": 1}}"#), "`model.cost.cache_read`"),
        (json(r#"{"cost": {"input": -1}}"#), "`model.cost.input`"),
        (object! { "cost": object! { "output": f64::NAN } }, "`model.cost.output`"),
        (object! { "cost": object! { "output": f64::INFINITY } }, "`model.cost.output`"),
        (json(r#"{"cost": {"tiers": {}}}"#), "`model.cost.tiers`"),
        (json(r#"{"cost": {"tiers": [{"input": 1}]}}"#), "`model.cost.tiers[0].inputTokensAbove`"),
        (json(r#"{"cache": "prefix"}"#), "`model.cache`"),
        (json(r#"{"cache": {"kind": "auto"}}"#), "`model.cache.kind`"),
        (json(r#"{"boundReasoning": "yes"}"#), "`model.boundReasoning`"),
        (json(r#"{"family": {"vendor": "acme"}}"#), "`model.family.vendor`"),
        (json(r#"{"family": {"version": [4.5]}}"#), "`model.family.version`"),
        (json(r#"{"limits": {"tokens": 1}}"#), "`model.limits.tokens`"),
    ] {
        let error = model.to_option::<Model>("model").unwrap_err();
        assert!(error.code == ErrorCode::InvalidOption && error.message.contains(name), "{error}");
    }
    assert!(
        json(r#"{"id": "x"}"#).to_option::<ModelOverrides>("overrides").unwrap_err().message.contains("`overrides.id`")
    );
}
