//! What differs between operating systems.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::*;

/// Node's `process.platform`.
pub fn os() -> &'static str {
    match std::env::consts::OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    }
}

/// Node's `process.arch`.
pub fn cpu() -> &'static str {
    match std::env::consts::ARCH {
        "x86_64" => "x64",
        "x86" => "ia32",
        "aarch64" => "arm64",
        "powerpc64" => "ppc64",
        "loongarch64" => "loong64",
        other => other,
    }
}

/// The C library of this Linux system, which a static binary cannot learn from its own build.
pub fn libc() -> Option<&'static str> {
    static IS_MUSL: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        std::fs::read("/usr/bin/ldd").is_ok_and(|ldd| String::from_utf8_lossy(&ldd).contains("musl"))
    });
    (os() == "linux").then(|| if *IS_MUSL { "musl" } else { "glibc" })
}

pub fn is_executable(metadata: &std::fs::Metadata) -> bool {
    mode(metadata) & 0o111 != 0
}

pub fn is_wsl() -> bool {
    std::fs::read_to_string("/proc/sys/kernel/osrelease")
        .is_ok_and(|release| release.to_lowercase().contains("microsoft"))
}
