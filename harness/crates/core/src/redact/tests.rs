use serde_json::json;

use super::*;

const TOKEN: &str = "abcdef.0123456789uvwxyz";
const PRIVATE_HALF: &str = "0123456789uvwxyz";

fn encode(text: &str) -> String {
    BASE64_STANDARD.encode(text)
}

#[test]
fn a_token_keeps_its_id_and_has_one_fingerprint_in_every_form() {
    let redactor = Redactor::new().unwrap();
    let print = redactor.hide(PRIVATE_HALF.as_bytes());
    assert_ne!(
        print,
        Redactor::new().unwrap().hide(PRIVATE_HALF.as_bytes())
    );
    for form in ["--token=*.", "\"a\\n*\"", "https://a/*/b", "é *"] {
        for token in [TOKEN.to_owned(), encode(TOKEN)] {
            // Base64 that runs on into a path has no edges to be found by.
            if token == TOKEN || !form.contains('/') {
                let expected = form.replace('*', &format!("abcdef.{print}"));
                assert_eq!(redactor.text(&form.replace('*', &token)), expected);
            }
        }
    }
    assert_eq!(redactor.text(PRIVATE_HALF), PRIVATE_HALF);
    redactor.learn(TOKEN);
    let halves = format!("x{PRIVATE_HALF} {}", encode(PRIVATE_HALF));
    assert_eq!(redactor.text(&halves), format!("x{print} {print}"));
}

#[test]
fn a_private_key_goes_however_it_is_written_and_its_certificate_stays() {
    let pair = rcgen::generate_simple_self_signed(["a".to_owned()]).unwrap();
    let (certificate, key) = (pair.cert.pem(), pair.signing_key.serialize_pem());
    let redactor = Redactor::new().unwrap();
    let kubeconfig = format!("client-key-data: {}\n", encode(&key));
    let logged: String = key.lines().map(|it| format!("stdout F {it}\n")).collect();
    let cut_short = json!({"text": key[..key.len() - 40], "next": 1}).to_string();
    let line_by_line = {
        let mut lines = redactor.lines();
        let streamed: String = logged.lines().map(|it| lines.next(it) + "\n").collect();
        assert_eq!(lines.next("afterwardsitstays"), "afterwardsitstays");
        streamed
    };
    let whole = [&key, &kubeconfig, &encode(&kubeconfig), &logged, &cut_short];
    let clean = whole.map(|text| redactor.text(text));
    for text in clean.iter().chain([&line_by_line]) {
        assert!(text.contains("<secret:") && text.len() < 250, "{text}");
        assert!(
            key.lines()
                .filter(|it| !it.starts_with('-'))
                .all(|it| !text.contains(it))
        );
    }
    assert_eq!(serde_json::from_str::<Value>(&clean[4]).unwrap()["next"], 1);
    let public = format!("{certificate} {}", encode(&certificate));
    assert_eq!(redactor.text(&public), public);
}

#[test]
fn fields_give_away_their_secrets_and_names_paths_and_digests_stay() {
    let redactor = Redactor::new().unwrap();
    let config = json!({
        "cluster": {"secretboxEncryptionSecret": "box/secret+1=", "id": "public-cluster-id"},
        "env": [{"name": "DB_PASSWORD", "value": "correct horse"}, {"name": "A", "value": "plain-value"}],
        "tolerations": [{"key": "node-role.kubernetes.io/control-plane"}],
        "token": "/var/run/secrets/token",
        "header": "Bearer eyJhbGciOiJub25lIn0.eyJzdWIiOiJhIn0.c2lnbmVk",
        "event": "kube-apiserver.18a3f0c2b1d4e5f6",
        "digest": "sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
    });
    redactor.learn_fields(&config);
    let mut expected = config.clone();
    for place in ["/cluster/secretboxEncryptionSecret", "/env/0/value"] {
        let secret = expected.pointer_mut(place).unwrap();
        *secret = redactor.hide(secret.as_str().unwrap().as_bytes()).into();
    }
    let web_token = &config["header"].as_str().unwrap()["Bearer ".len()..];
    expected["header"] = format!("Bearer {}", redactor.hide(web_token.as_bytes())).into();
    assert_eq!(redactor.text(&config.to_string()), expected.to_string());
}

#[test]
fn a_scenario_gets_other_tokens_that_still_match_each_other() {
    let redactor = Redactor::new().unwrap();
    let text = |token: &BootstrapToken| {
        let (whole, half) = (token.reveal(), token.secret());
        format!("{whole} {half} {} {}", encode(&whole), encode(half))
    };
    let old = "ghijkl.q7w3e9r1t5y8u2iz".parse::<BootstrapToken>().unwrap();
    let copy = redactor.with_other_tokens(&text(&old));
    let new: BootstrapToken = copy.split(' ').next().unwrap().parse().unwrap();
    assert!(new.id() == old.id() && new != old);
    assert_eq!(copy, text(&new));
}

#[test]
fn no_text_panics_it_or_keeps_a_secret() {
    let (redactor, mut random) = (Redactor::new().unwrap(), fastrand::Rng::with_seed(7));
    redactor.learn(TOKEN);
    let pieces = [
        TOKEN,
        KEY_BEGINS,
        KEY_ENDS,
        "PRIVATE KEY-----",
        "\\",
        "é",
        "=",
        ".",
        "eyJ",
        " ",
        "\n",
        "abcdef",
    ];
    for _ in 0..2000 {
        let text: String = (0..12).filter_map(|_| random.choice(pieces)).collect();
        assert!(!redactor.text(&text).contains(PRIVATE_HALF), "{text}");
        assert!(
            !redactor.lines().next(&text).contains(PRIVATE_HALF),
            "{text}"
        );
    }
}

/// Every secret begins with `private`, and what has to stay with `public`.
const USERS_PATCH: &str = "
machine:
  env: {https_proxy: 'http://public-user:private-proxy@public-proxy:3128/a@b'}
  kubelet: {extraConfig: {flags: [--tls-secret=public/name]}}
---
apiVersion: v1alpha1
kind: SideroLinkConfig
apiUrl: https://public-link:8443/?jointoken=private-link&zone=public-zone
---
apiVersion: v1alpha1
kind: ExtensionServiceConfig
name: mesh
environment: [TS_AUTHKEY=private-mesh, TS_HOSTNAME=public-name, A_TOKEN=/public/file]
---
apiVersion: v1alpha1
kind: WireguardConfig
name: wg0
privateKey: private-own
peers: [{publicKey: public-peer, presharedKey: private-pair}]
";

#[test]
fn a_real_talos_configuration_loses_every_secret_of_its_bundle_and_its_patch() {
    use muster_images::{Cache, Tool};

    let talosctl = Tool::Talosctl.ensure(&Cache::from_env().unwrap(), &|_| ());
    let (talosctl, dir) = (talosctl.unwrap(), tempfile::tempdir().unwrap());
    std::fs::write(dir.path().join("patch.yaml"), USERS_PATCH).unwrap();
    let config = "gen config a https://127.0.0.1:6443 --with-secrets secrets.yaml \
                  --config-patch @patch.yaml";
    for words in ["gen secrets", config] {
        let mut command = std::process::Command::new(&talosctl);
        command.args(words.split(' ')).current_dir(&dir);
        assert!(command.env("HOME", dir.path()).status().unwrap().success());
    }
    let read = |name| std::fs::read_to_string(dir.path().join(name)).unwrap();
    let (config, redactor) = (read("controlplane.yaml"), Redactor::new().unwrap());
    redactor.learn_fields(&Value::Array(serde_saphyr::from_multiple(&config).unwrap()));
    let (clean, bundle) = (redactor.text(&config), read("secrets.yaml"));
    let fields = bundle
        .lines()
        .filter_map(|line| line.trim().split_once(": "));
    let secrets: Vec<_> = fields
        .filter(|(name, _)| !["id", "crt"].contains(name))
        .collect();
    assert_eq!(secrets.len(), 9);
    for (name, secret) in secrets {
        assert!(config.contains(secret) && !clean.contains(secret), "{name}");
    }
    let count = |word| [&config, &clean].map(|text| text.matches(word).count());
    assert_eq!(count("private-"), [5, 0]);
    assert_eq!(count("public")[0], count("public")[1]);
}

#[test]
fn an_escape_or_a_colour_is_the_edge_of_a_token() {
    let redactor = Redactor::new().unwrap();
    for before in [
        "\\",
        "\\n",
        "\\u003e",
        "\\x3d",
        "%3D",
        "\x1b[1;31m",
        "\\u001b[m",
        "\\x1b[31m",
    ] {
        let clean = redactor.text(&format!("a{before}{TOKEN}"));
        assert!(
            clean.starts_with(&format!("a{before}abcdef.<secret:")),
            "{clean}"
        );
    }
    for other in ["n", "31m", "u003e"].map(|before| format!("{before}{TOKEN}")) {
        assert_eq!(redactor.text(&other), other);
    }
}

#[test]
fn an_escape_in_json_stays_whole() {
    let line = json!("\x1eyJhbGciOiJub25lIn0.eyJzdWIiOiJhIn0.c2lnbmVk").to_string();
    let clean = Redactor::new().unwrap().text(&line);
    assert!(serde_json::from_str::<Value>(&clean).is_ok(), "{clean}");
}
