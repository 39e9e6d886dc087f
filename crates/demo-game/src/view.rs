//! Draws the world from behind the kart, with flat shading and shadows on the ground.

use std::collections::BTreeMap;

use lunge_host::{EntityId, Host};
use macroquad::prelude::*;

use crate::game::Game;
use crate::mesh::{self, Triangle};

const SKY: Color = Color::new(0.70, 0.84, 0.95, 1.0);
const SHADOW: Color = Color::new(0.33, 0.47, 0.31, 1.0);
const GRID: Color = Color::new(0.44, 0.62, 0.37, 1.0);
const PANEL: Color = Color::new(0.08, 0.10, 0.14, 1.0);
const TOWARDS_SUN: Vec3 = vec3(-0.48, 0.8, 0.36);
/// Under macroquad's limit of 5,000 indices in a draw call.
const VERTICES_IN_A_BATCH: usize = 4800;
const HELP: &str = "WASD drive    Space fire    Hold R rewind    Edit assets/*.lua as you play";

struct Model {
    triangles: Vec<Triangle>,
    color: Vec3,
    pose: Affine3A,
}

#[derive(Default)]
pub struct View {
    models: BTreeMap<EntityId, Model>,
    /// The level direction that the camera looks in. It trails the kart's.
    heading: Vec3,
}

impl View {
    pub fn draw(&mut self, game: &mut Game, rewinding: bool, seconds: f32) {
        self.follow_changes(&mut game.host);
        clear_background(SKY);
        set_camera(&self.chase(&game.host, seconds));
        draw_grid_ex(20, 4.0, GRID, GRID, Vec3::Y * 0.01, Quat::IDENTITY);
        self.draw_models();
        set_default_camera();
        draw_overlay(game, rewinding);
    }

    fn follow_changes(&mut self, host: &mut Host) {
        let changes = host.draw_changes();
        for id in changes.removed {
            self.models.remove(&id);
        }
        for entity in changes.added.into_iter().chain(changes.changed).filter_map(|id| host.world().entity(id)) {
            let triangles = entity.shapes().iter().filter(|shape| !shape.sensor).flat_map(mesh::triangles).collect();
            let color = entity.color().map_or(Vec3::splat(0.7), Vec3::from);
            let pose = self.models.get(&entity.id()).map_or(Affine3A::IDENTITY, |model| model.pose);
            self.models.insert(entity.id(), Model { triangles, color, pose });
        }
        for (id, pose) in changes.moved {
            self.models.entry(id).and_modify(|model| model.pose = mesh::to_affine(&pose));
        }
    }

    fn chase(&mut self, host: &Host, seconds: f32) -> Camera3D {
        let kart = host.world().find("kart").and_then(|id| host.draw_pose(id));
        let kart = kart.as_ref().map_or(Affine3A::IDENTITY, mesh::to_affine);
        let forward = kart.transform_vector3(Vec3::NEG_Z) * vec3(1.0, 0.0, 1.0);
        self.heading = self.heading.lerp(forward, 1.0 - (-3.0 * seconds).exp()).try_normalize().unwrap_or(Vec3::NEG_Z);
        let position = Vec3::from(kart.translation);
        Camera3D {
            position: position - self.heading * 8.0 + Vec3::Y * 3.6,
            target: position + self.heading * 5.0,
            up: Vec3::Y,
            fovy: 50_f32.to_radians(),
            z_near: 0.5,
            z_far: 300.0,
            ..Camera3D::default()
        }
    }

    fn draw_models(&self) {
        let mut vertices = Vec::new();
        let mut add = |corners: Triangle, color| vertices.extend(corners.map(|at| Vertex::new2(at, Vec2::ZERO, color)));
        for model in self.models.values() {
            for triangle in &model.triangles {
                let corners @ [a, b, c] = triangle.map(|corner| model.pose.transform_point3(corner));
                let normal = (b - a).cross(c - a).normalize_or_zero();
                let sunlight = normal.dot(TOWARDS_SUN).max(0.0);
                add(corners, Color::from_vec((model.color * (0.62 + 0.08 * normal.y + 0.38 * sunlight)).extend(1.0)));
                if sunlight > 0.0 && a.y.max(b.y).max(c.y) > 0.01 {
                    add(corners.map(|at| at - TOWARDS_SUN * ((at.y - 0.02) / TOWARDS_SUN.y)), SHADOW);
                }
            }
        }
        for batch in vertices.chunks(VERTICES_IN_A_BATCH) {
            draw_mesh(&Mesh { vertices: batch.to_vec(), indices: (0..batch.len() as u16).collect(), texture: None });
        }
    }
}

fn draw_overlay(game: &Game, rewinding: bool) {
    let (width, height) = (screen_width(), screen_height());
    draw_rectangle(0.0, 0.0, width, 48.0, PANEL);
    draw_text(game.banner(), 16.0, 33.0, 32.0, WHITE);
    let (sign, color) = if rewinding { ("<<", GOLD) } else { ("", WHITE) };
    draw_text(format!("{sign:>2} {:5.1} s", game.host.time()), width - 160.0, 33.0, 32.0, color);

    let (note, color) = game.problem.as_deref().map_or((HELP, WHITE), |problem| (problem, ORANGE));
    draw_rectangle(0.0, height - 32.0, width, 32.0, PANEL);
    draw_text(note.lines().next().unwrap_or_default(), 16.0, height - 11.0, 20.0, color);
}
