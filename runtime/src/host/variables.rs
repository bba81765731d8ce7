//! The environment variables that any program needs to run, and that tell nothing secret.

use std::process::Command;

/// In upper case, since Windows ignores case and proxies are named in either.
const NEEDED: &str = "
    PATH HOME USER LOGNAME SHELL TZ TMPDIR LANG LANGUAGE TERM COLORTERM NO_COLOR FORCE_COLOR
    DISPLAY WAYLAND_DISPLAY LD_LIBRARY_PATH NODE_OPTIONS NODE_EXTRA_CA_CERTS SSL_CERT_FILE SSL_CERT_DIR NO_PROXY
    PATHEXT COMSPEC OS SYSTEMROOT SYSTEMDRIVE WINDIR TEMP TMP USERNAME USERPROFILE HOMEDRIVE HOMEPATH APPDATA
    LOCALAPPDATA PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) NUMBER_OF_PROCESSORS PROCESSOR_ARCHITECTURE
    DSH_TELEMETRY_DISABLED";

pub fn is_needed_variable(name: &str, value: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let is_open_proxy = matches!(&*name, "HTTP_PROXY" | "HTTPS_PROXY") && !value.contains('@');
    is_open_proxy
        || name.starts_with("LC_")
        || name.starts_with("XDG_")
        || NEEDED.split_whitespace().any(|it| it == name)
}

/// Gives a command only the needed variables and the `named` ones.
pub fn keep_only(named: &[String], command: &mut Command) {
    let needed = std::env::vars_os()
        .filter(|(name, value)| is_needed_variable(&name.to_string_lossy(), &value.to_string_lossy()));
    let named = named.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    command.env_clear().envs(needed).envs(named);
}

#[cfg(test)]
mod tests {
    use super::is_needed_variable;

    #[test]
    fn a_proxy_is_needed_only_without_a_login() {
        assert!(is_needed_variable("https_proxy", "http://example.com:8080"));
        assert!(!is_needed_variable("HTTPS_PROXY", "http://me:secret@example.com:8080"));
        assert!(is_needed_variable("Path", "") && !is_needed_variable("MYSQL_PWD", ""));
    }
}
