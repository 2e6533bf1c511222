fn main() -> std::process::ExitCode {
    synaptest::main()
}
