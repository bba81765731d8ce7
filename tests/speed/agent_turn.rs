//! A whole turn of the agent, against a stand-in for the model's API.

use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::support::*;

/// A GIF of one pixel.
const IMAGE: &[u8] = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
const TASK: &str = "--profile headless look-around";

/// A chat-completions API whose model calls four tools, one in each step.
struct Model {
    server: Registry,
    /// What the model was sent after its last call.
    conversation: Arc<Mutex<Vec<Value>>>,
}

impl Model {
    fn start() -> Self {
        let shell = if cfg!(windows) { "pwsh" } else { "bash" };
        let calls = [
            (shell, json!({ "command": "echo $((6 * 7))", "description": "Multiply" })),
            ("read", json!({ "file_path": "note.txt" })),
            ("read_image", json!({ "file_path": "pixel.gif" })),
            ("text_stats", json!({ "text": "one two" })),
        ];
        let model = Self { server: Registry::start(), conversation: Arc::default() };
        let conversation = model.conversation.clone();
        model.server.intercept(move |request| {
            let body: Value = serde_json::from_slice(&request.body).unwrap();
            let messages = body["messages"].as_array().unwrap();
            let step = messages.iter().filter(|message| message["role"] == "tool").count();
            // A request without tools asks for the session's title.
            if body["tools"].is_null() {
                return Some(stream(json!({ "content": "A title" }), "stop"));
            }
            let Some((name, arguments)) = calls.get(step) else {
                messages.clone_into(&mut conversation.lock().unwrap());
                return Some(stream(json!({ "content": "All four worked." }), "stop"));
            };
            let function = json!({ "name": name, "arguments": arguments.to_string() });
            let call =
                json!({ "index": 0, "id": format!("call_{step}"), "type": "function", "function": function });
            Some(stream(json!({ "tool_calls": [call] }), "tool_calls"))
        });
        model
    }

    /// A patch that has the agent use this model through one of the host's two adapters.
    fn patch(&self, adapter: &str) -> String {
        let (url, key) = (format!("{}v1", self.server.url), "MODEL_KEY");
        let (provider, config) = if adapter == "llm-deepseek" {
            let models = json!([{ "id": "stand-in", "inputModalities": ["text", "image"] }]);
            ("deepseek-official", json!({ "baseURL": url, "apiKeyEnv": key, "models": models }))
        } else {
            let models = json!([{ "id": "stand-in", "input": ["text", "image"] }]);
            let route =
                json!({ "api": "openai-completions", "baseURL": url, "apiKeyEnv": key, "models": models });
            ("loopback", json!({ "providers": { "loopback": route } }))
        };
        json!([
            { "id": adapter, "config": config },
            { "id": "agent-default-model", "config": { "provider": provider, "model": "stand-in" } },
        ])
        .to_string()
    }

    /// Runs a turn, and returns the conversation from the model's first call on.
    fn turn(&self, mut command: Command) -> String {
        // Whether this machine can confine bash is not what is tested.
        command.env("MODEL_KEY", "stand-in").env("DSH_PERMISSION_MODE", "danger-full-access");
        command.finish().ok().says(&["All four worked."]);
        let messages = std::mem::take(&mut *self.conversation.lock().unwrap());
        let calls = messages.into_iter().skip_while(|message| message["role"] != "assistant");
        format!("{:#}", Value::from_iter(calls))
    }
}

fn stream(delta: Value, finish_reason: &str) -> Response {
    let chunk = |choice: Value| format!("data: {}\n\n", json!({ "id": "1", "choices": [choice] }));
    let first = chunk(json!({ "index": 0, "delta": delta }));
    let last = chunk(json!({ "index": 0, "delta": {}, "finish_reason": finish_reason }));
    Response::new(200, format!("{first}{last}data: [DONE]\n\n")).header("content-type", "text/event-stream")
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn the_agent_does_on_a_slim_cached_host_what_it_does_under_dsh() {
    let (sandbox, model) = (Sandbox::with_real_host(), Model::start());
    sandbox.publish(Package::from_folder(&fixture("text-stats")));
    sandbox.write("note.txt", "a line to read\n");
    sandbox.write("pixel.gif", IMAGE);
    let official_home = sandbox.root.join("official");
    let official = |line: &str| {
        let mut command = tools::official_dsh(&sandbox, line);
        command.env("DSH_HOME", &official_home);
        command
    };
    official("plugin --profile headless add text-stats").finish().ok();
    sandbox.run(&format!("host use {HOST} --profile headless")).ok();
    sandbox.run("plugin --profile headless add text-stats").ok();

    for adapter in ["llm-deepseek", "llm-pi-ai"] {
        for home in [&sandbox.home, &official_home] {
            sandbox.write(home.join("cordis.patch.yml"), model.patch(adapter));
        }
        let conversation = model.turn(sandbox.command(TASK));
        for result in ["42", "a line to read", "data:image/gif;base64,", "7 characters, 2 words"] {
            assert!(conversation.contains(result), "no `{result}` through {adapter} in {conversation}");
        }
        assert_eq!(conversation, model.turn(official(TASK)));
    }
}
