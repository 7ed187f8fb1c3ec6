fn main() -> std::process::ExitCode {
    agentgrid::cli::main()
}
