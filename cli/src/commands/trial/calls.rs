//! The tool calls of `dshpin try`: reading them from the command line, and showing their answers.

use std::path::Path;

use base::{Code, Problem, Result, files, problem, text};
use installer::Context;
use layers::yaml;
use runtime::{Answer, Report, ToolCall};
use serde::Serialize;
use serde_json::{Value, json};

use crate::output;

#[derive(Serialize)]
struct Outcome<'a> {
    tool: &'a str,
    #[serde(flatten)]
    answer: &'a Answer,
}

/// `words` are pairs of a tool and its arguments, which are JSON or `@FILE`.
pub fn parse(words: &[String]) -> Result<Vec<ToolCall>> {
    let parse = |[name, arguments]: &[String; 2]| {
        let arguments = match arguments.strip_prefix('@') {
            Some(file) => text::read_json(&files::absolute(file)?)?,
            None => inline_arguments(name, arguments)?,
        };
        Ok(ToolCall { name: name.clone(), arguments })
    };
    words.as_chunks().0.iter().map(parse).collect()
}

/// JSON, or a YAML map such as `{name: Ada}`, which has no quotes for a shell to take away.
fn inline_arguments(tool: &str, text: &str) -> Result<Value> {
    let error = match serde_json::from_str(text) {
        Ok(arguments) => return Ok(arguments),
        Err(error) => error,
    };
    // Where a shell has taken JSON's quotes, YAML would read `{name:Ada}` as one key.
    let is_sound = |map: &layers::Map| map.iter().all(|(key, _)| !key.contains(':'));
    match yaml::parse(text, Path::new("")) {
        Ok(map) if text.starts_with('{') && map.as_map().is_some_and(is_sound) => Ok(json!(map)),
        _ => Err(problem!("the arguments of {tool} are not JSON: {error}")
            .code(Code::Usage)
            .hint(r#"write them as "{text: hello}", or put the JSON in a file and write "@FILE""#)),
    }
}

/// Prints each answer in order, and returns the exit code. As JSON, one call gives an object and several
/// give a list.
pub fn show(context: &Context, calls: &[ToolCall], report: &Report, json: bool) -> Result<i32> {
    let pairs = || calls.iter().zip(&report.answers);
    if json {
        match &pairs().map(|(call, answer)| Outcome { tool: &call.name, answer }).collect::<Vec<_>>()[..] {
            [only] if calls.len() == 1 => output::print_json(only)?,
            outcomes => output::print_json(&outcomes)?,
        }
    }
    for (call, answer) in pairs() {
        if answer.is_error {
            context.reporter.error(&failure(call, answer, &report.tools));
        } else if !json {
            output::print_line(answer.text.trim_end())?;
        }
    }
    Ok(i32::from(report.answers.iter().any(|answer| answer.is_error)))
}

fn failure(call: &ToolCall, answer: &Answer, tools: &[String]) -> Problem {
    if tools.contains(&call.name) {
        let cause = answer.text.trim_end().trim_start_matches("Error: ");
        return problem!("{} failed: {cause}", call.name)
            .hint("check the arguments against the tool's parameters");
    }
    let hint = if tools.is_empty() {
        "register it with `ctx.tools.register` in the plugin's `apply`".to_owned()
    } else {
        format!("the tools are {}", tools.join(", "))
    };
    problem!("there is no tool named {}", call.name).code(Code::InvalidArgument).hint(hint)
}
