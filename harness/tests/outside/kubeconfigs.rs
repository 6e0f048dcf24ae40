//! Kubeconfigs as people have them.

use std::fs;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{
    desk::Desk,
    servers::{ADMIN, GUEST, Servers, Serving, free_port},
};

/// Each user has a context of that name.
const USERS: [(&str, &str); 8] = [
    ("it's mine", "tokenFile: token"),
    (
        "plugin",
        "exec: {apiVersion: client.authentication.k8s.io/v1, command: ./login, interactiveMode: Never}",
    ),
    (
        "failing",
        "exec: {command: ./login, env: [{name: END, value: '7'}]}",
    ),
    ("mute", "exec: {command: 'true'}"),
    ("uninstalled", "exec: {command: no-such-login}"),
    ("guest", "token: GUEST"),
    ("stranger", "token: unknown"),
    (
        "keyless",
        "client-certificate: ca.crt, client-key: gone.key",
    ),
];

#[test]
fn each_kind_of_user_gets_in_or_is_told_why_not() -> Result<()> {
    let mut desk = Desk::new("kubeconfigs")?;
    let (mut servers, serving) = (Servers::new(&mut desk)?, Serving::self_signed()?);
    servers.start(&desk, "tenant", &serving)?;
    let own: Value = serde_json::from_slice(&fs::read(desk.dir.join("tenant"))?)?;
    let server = own["clusters"][0]["cluster"]["server"]
        .as_str()
        .context("no server")?;
    let contexts =
        USERS.map(|(name, _)| format!("- {{name: {name}, context: {{cluster: c, user: {name}}}}}"));
    let users = USERS.map(|(name, user)| format!("- {{name: {name}, user: {{{user}}}}}"));
    let file = format!(
        "\u{feff}clusters:\n- {{name: c, cluster: {{server: '{server}', certificate-authority: ca.crt}}}}\n\
         contexts:\n{}\nusers:\n{}\n",
        contexts.join("\n"),
        users.join("\n").replace("GUEST", GUEST)
    );
    desk.write("keys/many", file.replace('\n', "\r\n"))?;
    desk.write("keys/mine", format!("{file}current-context: it's mine"))?;
    desk.write("keys/ca.crt", serving.ca.replace('\n', "\r\n"))?;
    desk.write("keys/token", format!("{ADMIN}\n"))?;
    let login = format!(r#"echo '{{"status": {{"token": "{ADMIN}"}}}}'; exit ${{END:-0}}"#);
    desk.write_script("keys/login", &login)?;

    desk.expect(
        "--kubeconfig keys/many",
        2,
        &["--context: it's mine, plugin"],
    )?;
    for (context, code, phrase) in [
        ("plugin", 1, "no bootstrap token"),
        ("plugn", 2, "mean `plugin`?"),
        ("failing", 3, "login failed (exit status: 7)"),
        ("mute", 3, "gave no credentials"),
        (
            "uninstalled",
            3,
            "cannot start its credential plugin no-such-login",
        ),
        (
            "guest",
            3,
            "not checked: the cluster's tokens: secrets is forbidden",
        ),
        ("stranger", 3, "Unauthorized"),
        ("keyless", 2, "gone.key"),
    ] {
        desk.expect(
            &format!("--kubeconfig keys/many --context {context}"),
            code,
            &[phrase],
        )?;
    }
    let closed = format!("127.0.0.1:{}", free_port()?);
    desk.write_kubeconfig("bare", "tenant", ADMIN, Some(&closed))?;
    desk.expect("--kubeconfig bare", 2, &["does not begin with https://"])?;
    desk.write_kubeconfig(
        "closed",
        "tenant",
        ADMIN,
        Some(&format!("https://{closed}")),
    )?;
    desk.expect(
        "--kubeconfig closed",
        3,
        &[&format!("{closed}: Connection refused")],
    )?;

    desk.shell("kubectl create --validate=false -f $CHART/files/join-rbac.yaml")?;
    desk.mend(
        "--kubeconfig keys/mine",
        "authenticated",
        "bootstrap-token-missing",
    )?;
    let half = "--kubeconfig tenant --management-kubeconfig closed";
    desk.expect(half, 3, &["not checked: the management cluster: "])
}
