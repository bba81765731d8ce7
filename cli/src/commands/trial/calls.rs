//! The tool calls of `dshpin try`: reading them from the command line, and showing their answers.

use std::path::Path;

use base::{Code, Problem, Result, problem, text};
use installer::Context;
use runtime::{Answer, Report, ToolCall};
use serde::Serialize;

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
            Some(file) => text::read_json(Path::new(file))?,
            None => serde_json::from_str(arguments).map_err(|error| {
                problem!("the arguments of {name} are not JSON: {error}")
                    .code(Code::Usage)
                    .hint(r#"quote them, as in '{"text":"hello"}', or put them in a file and write "@FILE""#)
            })?,
        };
        Ok(ToolCall { name: name.clone(), arguments })
    };
    words.as_chunks().0.iter().map(parse).collect()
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
