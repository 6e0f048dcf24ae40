//! Files that are refused, and what the user is told.

use super::{Scenario, load};

/// Each case is the text after `name: a`, the position, and part of the message.
pub(super) fn check(cases: &[(&str, &str, &str)]) {
    let wrong = cases.iter().filter_map(|(text, position, message)| {
        let said = Scenario::parse(&format!("name: a\n{text}"), "f")
            .map_or_else(|error| error.to_string(), |_| "accepted".into());
        let right = said.starts_with(&format!("f:{position}")) && said.contains(message);
        (!right).then(|| format!("{text:.200}\n  wanted {position} {message}\n  got {said}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
#[rustfmt::skip]
fn slips_get_a_position_and_the_nearest_word() {
    check(&[
        ("wokers: {}", "2:1:", "did you mean `workers`?"),
        ("workers: {memroy: 2Gi}", "2:11:", "did you mean `memory`?"),
        ("name: b", "2:1:", "`name` is repeated"),
        ("workers: 3", "2:10:", "expected keys and values"),
        ("tags: core", "2:7:", "expected a list"),
        ("about: [x]", "2:8:", "expected a single value"),
        ("", "1:", "`steps` is missing"),
        ("steps: []", "2:8:", "from 1 to 1000 steps"),
        ("steps: [start: workers]\n---\nname: b", "", "second document"),
        ("workers: *size", "2:10:", "no anchor of this name"),
        ("tenant: {values: {é: ${lab.address}}}", "2:23:", "`${...}` needs quotes"),
        ("tenant: {values: {a: [https://${lab.address}]}}", "2:32:", "`${...}` needs quotes"),
        ("matrix: {n: [a-long-value]}\nsteps:\n- expect: {shows: [$n, é$n], stuck: redy, within: 1s}", "4:37:", "mean `ready`?"),
        ("matrix: {number: [1]}\nsteps:\n- expect: {shows: a$number, stuck: $number, within: 1s}", "4:36:", "stage `1`"),
        ("steps:\n- strat: workers", "3:3:", "did you mean `start`?"),
        ("steps:\n- heal:", "3:3:", "a step needs one of"),
        ("steps:\n- start: workers\n  heal: all", "3:3:", "does one thing"),
        ("steps:\n- inject: {fault: hook-deadlock}", "3:19:", "`hook-deadlock` is a cause, not a fault"),
        ("steps:\n- expect: {stuck: ntp-dead, within: 1s}", "3:19:", "`ntp-dead` is a fault, not a stage"),
        ("steps:\n- heal: al", "3:9:", "did you mean `all`?"),
        ("steps:\n- inject: {fault: undersised-disk}", "3:19:", "mean `undersized-disk`?"),
        ("steps:\n- expect: {reach: registred, within: 1s}", "3:19:", "mean `registered`?"),
        ("steps:\n- expect: {stuck: ready, cause: panic-kernel, within: 1s}", "3:33:", "kernel-panic"),
        ("steps:\n- expect: {reach: ready, cause: unknown, within: 1s}", "3:33:", "does not go"),
        ("steps:\n- expect: {reach: ready, stuck: ready, within: 1s}", "3:3:", "exactly one"),
        ("steps:\n- expect: {reach: ready, nodes: [worker-2], within: 1s}", "3:34:", "`worker-1`?"),
    ]);
}

#[test]
#[rustfmt::skip]
fn values_must_be_clear_safe_and_in_range() {
    check(&[
        ("workers: {memory: 2048}\nsteps: []", "2:19:", "ambiguous"),
        ("workers: {count: 101}\nsteps: []", "2:18:", "from 0 to 100"),
        ("controlPlanes: {count: 0}\nsteps: []", "2:24:", "from 1 to 5"),
        ("workers: {disk: 9TiB}\nsteps: []", "2:17:", "to 4TiB"),
        ("tags: [../x]\nsteps: []", "2:8:", "does not fit"),
        ("workers: {kubeletArgs: {a b: c}}\nsteps: []", "2:25:", "not a flag name"),
        ("workers: {kubeletArgs: {v: \"1\\n--x\"}}\nsteps: []", "2:28:", "line break"),
        ("workers: {kubeletArgs: {v: 1, --v: 2}}\nsteps: []", "2:31:", "repeated"),
        ("steps:\n- expect: {reach: ready, within: 90}", "3:34:", "ambiguous"),
        ("steps:\n- expect: {reach: ready, within: 2d}", "3:34:", "1ms to 1d"),
        ("steps:\n- apply: {manifest: [1]}", "3:21:", "needs `apiVersion`"),
        ("steps:\n- delete: {apiVersion: v1, kind: A, name: a/../b}", "3:43:", "not a valid"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_shortfall_must_be_declared_exactly() {
    let below = "worker memory of 512Mi is below the minimum of 1GiB";
    let with = |fault| format!("workers: {{memory: 512Mi, count: 2}}\nsteps: [inject: {{{fault}}}]");
    check(&[
        (&with("fault: bootstrap-token-missing"), "2:19:", below),
        (&with("fault: undersized-memory, size: 256Mi"), "2:19:", below),
        (&with("fault: undersized-disk, size: 512Mi"), "2:19:", below),
        (&with("fault: undersized-memory, size: 512Mi, nodes: worker-1"), "2:19:", below),
        (&with("fault: undersized-memory, size: 2Gi"), "3:", "no shortfall"),
        (&with("fault: undersized-memory"), "3:", "needs a `size`"),
        ("controlPlanes: {memory: 1Gi}\nsteps: [start: workers]", "2:25:", "minimum of 2GiB"),
        ("workers: {disk: 9Gi}\nsteps: [start: workers]", "2:17:", "fault: undersized-disk"),
    ]);
}

#[test]
#[rustfmt::skip]
fn steps_must_come_in_a_possible_order() {
    let shrink = "- inject: {fault: undersized-disk, size: 1Gi}\n";
    let no_token = "- inject: {fault: bootstrap-token-missing}\n";
    check(&[
        ("steps:\n- start: workers\n- start: workers", "4:3:", "already started"),
        ("steps:\n- start: controlPlanes", "3:3:", "set `from: nothing`"),
        ("from: nothing\nsteps:\n- start: tenant", "4:3:", "put `start: controlPlanes`"),
        ("from: management\nsteps:\n- start: workers", "4:3:", "put `start: tenant`"),
        ("workers: {count: 0}\nsteps:\n- start: workers", "4:3:", "no workers"),
        ("steps:\n- expect: {reach: ready, within: 1s}", "3:3:", "worker-1 has not started"),
        ("steps:\n- heal: all", "3:3:", "nothing to heal"),
        (&format!("from: management\nsteps:\n{no_token}"), "4:3:", "put `start: tenant`"),
        (&format!("steps:\n{no_token}{no_token}"), "4:3:", "already in force"),
        (&format!("steps:\n{shrink}{shrink}"), "4:3:", "already in force on worker-1"),
        (&format!("steps:\n{shrink}- heal: undersized-memory"), "4:3:", "nothing to heal"),
        (&format!("steps:\n- start: workers\n{shrink}"), "4:3:", "before worker-1 starts"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_matrix_must_be_plain_small_and_true_to_its_conditions() {
    let wide = (0..7).map(|n| format!("a{n}: [x, y]")).collect::<Vec<_>>().join(", ");
    check(&[
        ("matrix: {a: [x, x]}", "2:17:", "`x` is repeated"),
        ("matrix: {a: ['x}']}", "2:14:", "a matrix value has"),
        ("matrix: {a: []}", "2:10:", "from 1 to 64 values"),
        ("matrix: {guest: [talos]}", "2:10:", "--guest chooses"),
        (&format!("matrix: {{{wide}}}"), "2:9:", "at most 64 cells"),
        ("matrix: {a: [x.y, x], b: [z, y.z]}\nsteps: [start: workers]", "", "two cells"),
        ("matrix: {form: [old]}\nsteps:\n- {when: {from: old}, start: workers}", "4:11:", "mean `form`?"),
        ("matrix: {form: [old]}\nsteps:\n- {when: {form: olt}, start: workers}", "4:17:", "mean `old`?"),
        ("matrix: {n: [1, 200]}\nworkers: {count: $n}\nsteps: [start: workers]", "3:18:", "not `200`"),
        ("steps:\n- {when: {guest: talos}, start: workers}", "3:", "no step applies to a on debian"),
        ("steps:\n- {when: {guest: talos}, start: workers}\n- expect: {reach: ready, within: 1s}", "4:3:", "has not started"),
    ]);
}

#[test]
#[rustfmt::skip]
fn helm_steps_and_control_plane_faults_are_checked() {
    check(&[
        ("steps:\n- helm: {values: {token: {jop: a}}}", "3:18:", "did you mean `job`?"),
        ("steps:\n- helm: {values: {token: a}}", "3:18:", "`values.token` takes keys"),
        ("steps:\n- helm: {values: {workers: {replicas: 2}}}", "3:18:", "up to 1"),
        ("steps:\n- helm: {values: {workers: {healthCheck: {startupTimeout: 90}}}}", "3:18:", "ambiguous"),
        ("steps:\n- helm: {values: {workers: {scaler: {provisionTimeout: 2d}}}}", "3:18:", "at most a day"),
        ("steps:\n- helm: {values: {workers: {healthCheck: {maxUnhealthy: half}}}}", "3:18:", "a count or a share"),
        ("steps:\n- helm: {wait: hooksOnly}", "3:16:", "mean `hookOnly`?"),
        ("tenant: {values: {workers: {replicas: 1}}}\nsteps: []", "2:18:", "begins without workers"),
        ("steps:\n- helm: {}\n- expect: {reach: ready, within: 1s}", "4:3:", "or set `workers.replicas`"),
        ("from: nothing\nsteps:\n- helm: {}", "4:3:", "put `start: controlPlanes`"),
        ("steps:\n- helm: {values: {token: {job: posthook}}}", "3:18:", "mean `post-hook`?"),
        ("tenant: {values: {token: {job: pre-hook}}}\nsteps: []", "2:18:", "never installs"),
        ("steps:\n- restart: scaler", "3:3:", "there is no scaler"),
        ("steps:\n- expect: {pool: {}, within: 1s}", "3:18:", "`pool` needs one of"),
        ("steps:\n- expect: {reach: ready, shows: a, within: 1s}", "3:33:", "does not go"),
        ("steps:\n- inject: {fault: vip-holder-off}", "3:19:", "vip: true"),
        ("controlPlanes: {endpoint: name}\nsteps: []", "2:27:", "vip: true"),
        ("steps:\n- inject: {fault: static-pods-not-started}", "3:3:", "before the control planes start"),
        ("talosVersion: 1.8\nsteps: []", "2:15:", "v1.9 to v1.14"),
    ]);
}

#[test]
fn costly_files_are_refused() {
    let manifest = |body: String| format!("steps:\n- apply:\n    manifest: {body}");
    let doubling = (0..40).map(|n| format!(", &a{} [*a{n}, *a{n}]", n + 1));
    let long = "x".repeat(500_000);
    check(&[
        (&"#".repeat(1 << 20), " ", "limit of 1MiB"),
        (
            &manifest("[".repeat(100) + &"]".repeat(100)),
            "4:",
            "nested",
        ),
        (&manifest("[".repeat(100_000)), "4:", "nested"),
        (
            &manifest(format!("[&a0 x{}]", doubling.collect::<String>())),
            "4:",
            "too large",
        ),
        (
            &manifest(format!("[&a {long}{}]", ", *a".repeat(1000))),
            "4:",
            "too large",
        ),
    ]);
}

#[test]
fn another_encoding_is_refused_where_it_shows() {
    for bytes in [
        &b"name: a\r\nabout: caf\xe9"[..],
        b"\xff\xfe\n\0a\0b\0o\0u\0t\0:\0 \0c\0a\0f\0\xe9",
    ] {
        let error = load(bytes).unwrap_err().to_string();
        assert!(
            error.ends_with(":2:11: the file is not UTF-8 or UTF-16 text"),
            "{error}"
        );
    }
}

/// Each `@` becomes an argument of a program, a part of a URL or a name on the disk.
#[test]
#[rustfmt::skip]
fn no_name_can_be_a_flag_a_shell_word_or_a_path() {
    let own = "chart: charts/solo, token: {secret: c, key: d}, apiServer: {selector: {e: f}}";
    let places = [
        "name: @".to_owned(),
        "tags: [@]".into(),
        "matrix: {a: [@]}".into(),
        format!("tenant: {{{own}, kubeconfig: {{secret: @, key: b}}}}"),
        format!("tenant: {{{own}, kubeconfig: {{secret: a, key: b}}, release: @}}"),
        "steps: [helm: {chart: charts/solo, release: @}]".into(),
        "steps: [helm: {chart: charts/solo, release: a, namespace: @}]".into(),
        "steps: [expect: {running: {name: @}, within: 1s}]".into(),
        "steps: [delete: {apiVersion: v1, kind: A, name: a, namespace: @}]".into(),
        "steps: [apply: {manifest: {apiVersion: @, kind: A, metadata: {name: a}}}]".into(),
        "steps: [apply: {manifest: {apiVersion: v1, kind: A, metadata: {name: @}}}]".into(),
    ];
    let hostile = ["", "-f", "--set=a", "a --b", "a,b=c", "..", "../a", "/a", "a/../b", "$(a)", "a;b", "a'b", "a\nb", "a?b", "a%2fb", "a\0"];
    for place in places {
        let read = |name: &str| {
            let mut keys = vec![place.replace('@', &serde_json::json!(name).to_string())];
            keys.extend((!place.starts_with("name")).then(|| "name: a".into()));
            keys.extend((!place.starts_with("steps")).then(|| "steps: [start: workers]".into()));
            Scenario::parse(&keys.join("\n"), "f")
        };
        read("plain").unwrap();
        for name in hostile {
            assert!(read(name).is_err(), "{place} takes {name:?}");
        }
    }
}

#[test]
#[rustfmt::skip]
fn a_fault_takes_its_own_keys_and_no_second_one_on_the_same_thing() {
    let steps = |faults: &[&str]| faults.iter().map(|it| format!("\n- inject: {{fault: {it}}}")).collect::<String>();
    let with = |faults| format!("steps:{}", steps(faults));
    check(&[
        (&with(&["port-dropped"]), "3:19:", "port-dropped needs a `port`"),
        (&with(&["port-dropped, port: 65536"]), "3:", "from 1 to 65535"),
        (&with(&["packet-loss, percent: 101"]), "3:", "from 1 to 100"),
        (&with(&["delay, by: 2m"]), "3:", "at most a minute"),
        (&with(&["bandwidth, perSecond: 1B"]), "3:", "from 1KiB"),
        (&with(&["mtu-black-hole, size: 9000B"]), "3:", "to 8999B"),
        (&with(&["partition, port: 1"]), "3:", "`port` does not go"),
        (&with(&["join-rbac-missing, nodes: workers"]), "3:", "acts on a cluster"),
        (&with(&["wrong-ca, nodes: controlPlanes"]), "3:19:", "workers as its `nodes`"),
        (&with(&["bootstrap-token-wrong", "bootstrap-token-missing"]), "4:3:", "bootstrap-token-wrong is already"),
        (&with(&["wrong-ca", "endpoint-name-unknown", "endpoint-wrong-address"]), "5:3:", "endpoint-name-unknown is already"),
        (&with(&["port-dropped, port: 1", "port-dropped, port: 2", "port-dropped, port: 2"]), "5:3:", "in force on worker-1"),
        (&format!("steps:\n- start: workers{}", steps(&["delay, by: 1s", "wrong-ca"])), "5:3:", "before worker-1 starts"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_fault_must_be_possible_at_its_moment() {
    let after_start = |steps| format!("steps:\n- start: workers\n- {steps}");
    check(&[
        ("steps:\n- inject: {fault: power-cut}", "3:", "worker-1 has not started"),
        ("steps:\n- inject: {fault: partition, at: booted}", "3:", "worker-1 has not started"),
        ("steps:\n- inject: {fault: api-server-killed, at: booted}", "3:", "worker-1 has not started"),
        ("steps:\n- inject: {fault: wrong-ca, at: booted}", "3:33:", "there from power-on"),
        ("steps:\n- inject: {fault: clock-skew, by: -0s}", "3:35:", "from 1s to"),
        ("steps:\n- inject: {fault: cni-missing, nodes: controlPlanes}", "3:", "workers as its `nodes`"),
        ("steps:\n- inject: {fault: bad-kubelet-flag, flag: a b, value: c}", "3:43:", "not a flag name"),
        (&after_start("inject: {fault: pause, at: csr-isued}"), "4:30:", "mean `csr-issued`?"),
        (&after_start("inject: {fault: reset}\n- heal: all"), "5:", "nothing to heal"),
        (&after_start("inject: {fault: pause}\n- inject: {fault: reset}"), "5:", "pause is already in force"),
    ]);
}
