//! Keeps `schema.json` in step with the parser.

use itertools::Itertools;
use serde_json::{Value, json};

use super::*;
use crate::keyword::Kind;
use crate::*;

fn schema() -> Value {
    serde_json::from_str(SCHEMA).unwrap()
}

fn words<K: Keyword>() -> Value {
    K::ALL.iter().map(|(word, _)| *word).collect()
}

#[test]
fn it_has_the_keys_and_words_of_the_parser() {
    let schema = schema();
    let definitions = &schema["definitions"];
    let assert_keys = |table: &Value, keys: &[&str]| {
        let listed = table["properties"].as_object().unwrap().keys().sorted().collect_vec();
        assert_eq!(listed, keys.iter().sorted().collect_vec());
    };
    assert_keys(&schema, read::ROOT_KEYS);
    assert_keys(&schema["properties"]["training"], read::TRAINING_KEYS);
    assert_keys(&definitions["columns"], read::COLUMN_KEYS);
    assert_keys(&definitions["decode"], read::DECODE_KEYS);
    assert_keys(&definitions["operand"], read::OPERAND_KEYS);
    for &(word, kind) in Kind::ALL {
        assert_keys(&definitions[word], &[read::keys(kind), vec!["kind", "initial"]].concat());
    }
    for (table, key, expected) in [
        ("discrete", "statistic", json!(Statistic::WORDS)),
        ("tlu", "fires", words::<Fires>()),
        ("columns", "round", words::<Rounding>()),
    ] {
        assert_eq!(definitions[table]["properties"][key]["enum"], expected);
    }
    assert_eq!(definitions["activation"]["enum"], json!(Activation::WORDS));
    assert_eq!(definitions["round"]["enum"], words::<Round>());
    assert_eq!(definitions["discrete"]["properties"]["order"]["maximum"], limits::MOMENT_ORDER);
}

/// Validates by the few keywords that the schema uses.
fn accepts(root: &Value, schema: &Value, value: &Value) -> bool {
    let holds = |schema, value| accepts(root, schema, value);
    let entries = || value.as_object().into_iter().flatten();
    let length = value.as_array().map(|items| items.len() as u64);
    let Some(rules) = schema.as_object() else { return schema != false };
    rules.iter().all(|(keyword, rule)| {
        let mut choices = rule.as_array().into_iter().flatten();
        match (keyword.as_str(), rule.as_str().unwrap_or("")) {
            ("$ref", path) => holds(root.pointer(&path[1..]).unwrap(), value),
            ("anyOf", _) => choices.any(|choice| holds(choice, value)),
            ("allOf", _) => choices.all(|choice| holds(choice, value)),
            ("enum", _) => choices.contains(value),
            ("type", "object") => value.is_object(),
            ("type", "array") => value.is_array(),
            ("type", "string") => value.is_string(),
            ("type", "boolean") => value.is_boolean(),
            ("type", "number") => value.is_number(),
            ("type", "integer") => value.is_i64(),
            ("required", _) => choices.all(|key| value.get(key.as_str().unwrap()).is_some()),
            ("properties", _) => entries().all(|(key, entry)| holds(&rule[key], entry)),
            ("additionalProperties", _) => {
                entries().all(|(key, entry)| schema["properties"].get(key).is_some() || holds(rule, entry))
            }
            ("propertyNames", _) => entries().all(|(key, _)| accepts(root, rule, &json!(key))),
            ("items", _) => value.as_array().into_iter().flatten().all(|item| holds(rule, item)),
            ("pattern", pattern) => {
                value.as_str().is_none_or(|text| regex_lite::Regex::new(pattern).unwrap().is_match(text))
            }
            ("minItems", _) => length >= rule.as_u64(),
            ("maxItems", _) => length <= rule.as_u64(),
            ("minimum", _) => value.as_f64() >= rule.as_f64(),
            ("maximum", _) => value.as_f64() <= rule.as_f64(),
            ("$schema" | "title" | "description" | "definitions", _) => true,
            _ => panic!("the test does not know `{keyword}`"),
        }
    })
}

#[test]
fn it_accepts_good_specs_and_refuses_slips() {
    let schema = schema();
    let is_valid = |text: &str| accepts(&schema, &schema, &toml::from_str(text).unwrap());
    for text in small_specs().into_iter().chain((0..100).map(|seed| random::shaped_spec(seed).to_toml())) {
        assert!(is_valid(&text), "{text}");
    }
    for name in ["unknown_key", "unknown_kind", "unknown_type", "missing_key", "format_3", "illegal_name"] {
        let path = format!("{}/tests/errors/{name}.toml", env!("CARGO_MANIFEST_DIR"));
        assert!(!is_valid(&std::fs::read_to_string(path).unwrap()), "{name}");
    }
}
