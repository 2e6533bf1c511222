//! Requests to a site that has stubs. Each is answered by a stub, or else passed on if the site is allowed.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::error::Error;
use std::io;

use http_body_util::{BodyExt, Either, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::HOST;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode, client, server, upgrade};
use hyper_util::rt::TokioIo;
use serde_json::json;
use tokio::io::copy_bidirectional;

use super::{Route, Site, Stream, Web, reach};
use crate::record::HostAccess;

const MAX_BODY_BYTES: usize = 16 << 20;

type Reply = Response<Either<Full<Bytes>, Incoming>>;
type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

pub async fn serve(web: &Web, site: &Site, route: Route, client: impl Stream) -> io::Result<()> {
    let service =
        service_fn(
            move |request| async move { Ok::<_, Infallible>(answer(web, site, route, request).await) },
        );
    let mut server = server::conn::http1::Builder::new();
    let connection = server.preserve_header_case(true).serve_connection(TokioIo::new(client), service);
    connection.with_upgrades().await.map_err(io::Error::other)
}

async fn answer(web: &Web, site: &Site, route: Route, mut request: Request<Incoming>) -> Reply {
    let stub = web.stubs.iter().find(|stub| stub.matches(site, request.method(), request.uri().path()));
    if stub.is_none() && route.is_allowed {
        web.note(&site.host, HostAccess::Allowed);
        return pass_on(web, site, route, request).await.unwrap_or_else(|error| {
            refusal(StatusCode::BAD_GATEWAY, format!("synaptest could not reach {}: {error}\n", site.host))
        });
    }
    if let Some(((stub, command), compute)) =
        stub.and_then(|it| Some((it, it.command.clone()?))).zip(web.compute.as_ref())
    {
        let Ok(described) = describe(site, route, request).await else {
            return refusal(
                StatusCode::BAD_REQUEST,
                "the body is broken, or above the limit of 16 MiB\n".into(),
            );
        };
        return match compute(command, described).await {
            Some(body) => stub.reply_with(body.into()).map(Either::Left),
            None => refusal(StatusCode::BAD_GATEWAY, "the stub's command failed\n".into()),
        };
    }
    // A client that is still sending would see a broken connection in place of the reply.
    while let Some(Ok(_)) = request.frame().await {}
    match stub {
        Some(stub) => stub.reply().map(Either::Left),
        None => refusal(StatusCode::NOT_FOUND, "no stub in synaptest.toml matches this request\n".into()),
    }
}

/// The request as a stub's command reads it.
async fn describe(site: &Site, route: Route, request: Request<Incoming>) -> Outcome<Vec<u8>> {
    let (head, body) = request.into_parts();
    let body = Limited::new(body, MAX_BODY_BYTES).collect().await?.to_bytes();
    let host = head.headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or(&site.host);
    let (scheme, target) = (
        if route.has_tls { "https" } else { "http" },
        head.uri.path_and_query().map_or("/", |it| it.as_str()),
    );
    let query: BTreeMap<_, _> =
        form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes()).collect();
    let headers: BTreeMap<_, _> = head
        .headers
        .iter()
        .map(|(name, value)| (name.as_str(), String::from_utf8_lossy(value.as_bytes())))
        .collect();
    let described = json!({
        "method": head.method.as_str(),
        "url": format!("{scheme}://{host}{target}"),
        "path": head.uri.path(),
        "query": query,
        "headers": headers,
        "body": String::from_utf8_lossy(&body),
    });
    Ok(format!("{described}\n").into())
}

fn refusal(status: StatusCode, why: String) -> Reply {
    let mut reply = Response::new(Either::Left(why.into()));
    *reply.status_mut() = status;
    reply
}

async fn pass_on(web: &Web, site: &Site, route: Route, request: Request<Incoming>) -> Outcome<Reply> {
    let server = reach(site).await?;
    match route.has_tls {
        true => exchange(web.connector.connect(site.host.clone().try_into()?, server).await?, request).await,
        false => exchange(server, request).await,
    }
}

async fn exchange(server: impl Stream, mut request: Request<Incoming>) -> Outcome<Reply> {
    let mut builder = client::conn::http1::Builder::new();
    let (mut sender, connection) = builder.preserve_header_case(true).handshake(TokioIo::new(server)).await?;
    tokio::spawn(connection.with_upgrades());
    let client = upgrade::on(&mut request);
    let mut reply = sender.send_request(request).await?;
    if reply.status() == StatusCode::SWITCHING_PROTOCOLS {
        let mut server = TokioIo::new(upgrade::on(&mut reply).await?);
        tokio::spawn(async move {
            let mut client = TokioIo::new(client.await.map_err(io::Error::other)?);
            copy_bidirectional(&mut client, &mut server).await
        });
    }
    Ok(reply.map(Either::Right))
}
