fn main() -> std::process::ExitCode {
    chatcli::main()
}
